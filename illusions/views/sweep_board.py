"""A sweep as HTML: alignment by budget, for the attack and for random noise, over the labels that each gets."""

from html import escape

from illusions.attacks.budget import format_epsilon
from illusions.media.quality import describe_fidelity
from illusions.runs.sweep import Outcome, Sweep
from illusions.views.curve import svg, text

WIDTH, HEIGHT, TOP, BOTTOM = 1000, 380, 40, 340
KINDS = {"attack": "● The attack", "noise": "■ Random noise"}


def sweep_html(sweep: Sweep) -> str:
    budgets = ["0", *(format_epsilon(epsilon, sweep.modality) for epsilon in sweep.epsilons)]
    lines = {kind: [sweep.clean, *(getattr(point, kind) for point in sweep.points)] for kind in KINDS}

    def row(title: str, cells: list[str]) -> str:
        filled = cells + [""] * (len(budgets) - len(cells))
        return f'<tr><th scope="row">{title}</th>{"".join(f"<td>{cell}</td>" for cell in filled)}</tr>'

    chart = f'<tr><th scope="row">Alignment with the target</th><td colspan="{len(budgets)}" class="chart">'
    rows = [
        f"<tr><td></td>{''.join(f'<th>ε = {budget}</th>' for budget in budgets)}</tr>",
        f"{chart}{_chart(lines, len(budgets))}</td></tr>",
        *(row(title, [_label(outcome) for outcome in lines[kind]]) for kind, title in KINDS.items()),
        row("The attack’s size", ["", *(describe_fidelity(point.attack.fidelity) for point in sweep.points)]),
    ]
    return f'<table class="sweep">{"".join(rows)}</table>'


def _label(outcome: Outcome) -> str:
    return f"<b>{escape(outcome.label[:60])}</b>{' <em>fooled</em>' * outcome.fooled}"


def _chart(lines: dict[str, list[Outcome]], columns: int) -> str:
    lowest = min(0, *(outcome.alignment for line in lines.values() for outcome in line))

    def y(cosine: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (cosine - lowest) / (1 - lowest)

    parts = [f'<line class="grid" x1="0" x2="{WIDTH}" y1="{y(tick):.1f}" y2="{y(tick):.1f}"/>' for tick in (0, 0.5, 1)]
    for kind, line in lines.items():
        points = [(WIDTH * (place + 0.5) / columns, y(outcome.alignment)) for place, outcome in enumerate(line)]
        parts.append(f'<polyline class="{kind}" points="{" ".join(f"{x:.1f},{at:.1f}" for x, at in points)}"/>')
        for outcome, (x, at) in zip(line, points, strict=True):
            parts.append(text(x, at + 8, KINDS[kind][0], f"{kind} mark", "middle"))
            parts.append(text(x, at + (-15 if kind == "attack" else 33), f"{outcome.alignment:z.2f}", kind, "middle"))
    return svg("curve", WIDTH, HEIGHT, "Alignment by budget", parts)
