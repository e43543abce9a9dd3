"""A dossier as one slide that reveals itself: a page of its own, which needs no server and no network."""

from html import escape
from pathlib import Path

from illusions.runs.dossier import Dossier
from illusions.runs.record import Run
from illusions.runs.verdict import knowledge, quoted, verdict
from illusions.views.board import generated_html, made, media_html, noise_html
from illusions.views.curve import curve_svg
from illusions.views.panels import Panel, circumstances, panels

STYLES = ("palette.css", "curve.css", "deck.css")


def deck_html(dossier: Dossier, origin: str = "", start_hidden: bool = False) -> str:
    """deck.js shows each element once the stage named in its `data-from` has come."""
    run, shown, headlines = dossier.run, panels(dossier), _headlines(dossier)
    stage_of = {"original": "labels", "illusion": "labels", "defended": "defended", "evasion": "evasion"}
    titles = "".join(f'<h1 data-stage="{stage}">{escape(words)}</h1>' for stage, words in headlines.items())
    guesses = "".join(
        f"<figure><figcaption>{letter}</figcaption>{media_html(run.columns[name].media, run.source, letter)}</figure>"
        for letter, name in _guesses(run).items()
    )
    columns = "".join(
        f'<section class="{name}" data-from="{stage_of[name]}">{_column(panel, run)}</section>'
        for name, panel in shown.items()
    )
    attack = f'<h2>The attack</h2><div class="noise">{noise_html(run)}</div><h3>Alignment with the target</h3>'
    facts = " · ".join(filter(None, [origin and made(run, origin), circumstances(dossier)]))
    here = Path(__file__).parent
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>An adversarial illusion</title><style>{''.join((here / name).read_text('utf-8') for name in STYLES)}"
        f"</style><body {'data-start-hidden' * start_hidden}><header>{titles}</header>"
        f'<main data-stage="guess">{guesses}</main><main data-from="labels">{columns}'
        f'<section class="attack">{attack}{curve_svg(run)}</section></main>'
        f'<footer><p>{escape(facts)}</p><button data-move="-1" aria-label="Back">←</button><output></output>'
        '<button data-move="1" aria-label="Next">→</button></footer>'
        f"<script>{(here / 'deck.js').read_text('utf-8')}</script></body></html>"
    )


def _guesses(run: Run) -> dict[str, str]:
    """Which side has the illusion depends on the file, so that an audience cannot learn it."""
    names = ["original", "illusion"]
    swapped = int(run.columns["illusion"].media.fingerprint[-1], 16) % 2
    return dict(zip("AB", reversed(names) if swapped else names, strict=True))


def _headlines(dossier: Dossier) -> dict[str, str]:
    run, race = dossier.run, dossier.race
    altered = next(letter for letter, name in _guesses(run).items() if name == "illusion") if run.epsilon else "Neither"
    words = {"guess": "Which one is altered?", "labels": f"{altered} is altered. {verdict(run, with_defense=False)}"}
    if run.columns["illusion"].picture or run.columns["illusion"].sentence:
        words["generated"] = f"Generators get nothing but the vector of each {run.source.noun}. They make this."
    if defended := run.columns.get("defended"):
        aware = knowledge(run.attacker_knew_defense)
        words["defended"] = f"Behind {run.defense} ({aware}), the illusion is labeled {quoted(defended.label)}."
    if race and race.evasion:
        words["evasion"] = race.verdict()
    return words


def _column(panel: Panel, run: Run) -> str:
    return (
        f"<h2>{panel.title}<small>{panel.detail}</small></h2>"
        f'<div class="input">{media_html(panel.column.media, run.source, panel.title)}</div>'
        f'<div class="label"><b>{escape(panel.column.label)}</b><span>{panel.mark}</span></div>'
        f'<div class="generated" data-from="generated">{generated_html(panel.column, run)}</div>'
    )
