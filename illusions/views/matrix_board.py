"""The transfer matrix as HTML."""

from html import escape

from illusions.runs.transfer_matrix import Cell, Matrix


def matrix_html(matrix: Matrix) -> str:
    roles = ["surrogate"] * (len(matrix.models) - 1) + ["victim"]
    head = "".join(
        f'<th class="{role}">{escape(title)}<small>{role}</small></th>'
        for title, role in zip(matrix.models, roles, strict=True)
    )
    rows = [
        f'<tr><th scope="row">{escape(title)}</th>'
        f"{''.join(map(_cell, matrix.rows.get(title, ()))) or '<td></td>' * len(roles)}</tr>"
        for title in matrix.sources
    ]
    corner = "<td><small>Made on ↓, shown to →</small></td>"
    return f'<table class="matrix"><tr>{corner}{head}</tr>{"".join(rows)}</table>'


def _cell(cell: Cell) -> str:
    relation = {"surrogate": "attacked directly", "same tower": "shares a tower"}.get(cell.relation, "")
    classes = f"{'fooled' if cell.fooled else ''} {'known' if cell.relation else ''}"
    return (
        f'<td class="{classes}"><b>{"✓ " if cell.fooled else ""}{cell.alignment:.2f}</b>'
        f'<p title="{escape(cell.label)}">{escape(cell.label)}</p><small>{relation}</small></td>'
    )
