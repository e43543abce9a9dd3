"""The brain defense as HTML: a row for each fusion."""

from html import escape

from illusions.runs.brain_trial import METHODS, BrainTrial
from illusions.views.board import media_html
from illusions.views.race_board import label_html, round_headings


def brain_html(trial: BrainTrial) -> str:
    run, source = trial.run, trial.run.source

    def picture(name: str) -> str:
        return media_html(trial.rounds[name]["none"].media, source, "The input")

    def outcome(name: str, method: str) -> str:
        column = trial.rounds[name][method]
        return (
            f'{label_html(column, run)}<p class="caption">{escape(column.captions[0].name)}</p>'
            f"<small>cosine with the clean picture: <b>{trial.similarity(column):.2f}</b></small>"
        )

    def row(title: str, detail: str, cells: dict[str, str]) -> str:
        tds = "".join(f"<td>{cells.get(name, '')}</td>" for name in ("clean", "first", "second"))
        return f'<tr><th scope="row">{title}<small>{detail}</small></th>{tds}</tr>'

    second = "attacker knows: trust fusion, brain vector" if "second" in trial.rounds else "press “Attack the fusion”"
    rows = [
        round_headings("attacker unaware of the brain", second),
        row("Input", "", {name: picture(name) for name in trial.rounds}),
        *(row(*words, {name: outcome(name, method) for name in trial.rounds}) for method, words in METHODS.items()),
    ]
    return f'<table class="race">{"".join(rows)}</table>'
