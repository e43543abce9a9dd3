"""The arms race as HTML: a row for each defense, a column for the clean input and for each round."""

from collections.abc import Callable
from html import escape

from illusions.attacks.budget import format_epsilon
from illusions.defenses.catalog import DETECTOR, defense_title, defenses_for
from illusions.runs.arms_race import WIDE_BUDGET, ArmsRace, Trial
from illusions.runs.record import Column, Run
from illusions.runs.verdict import knowledge
from illusions.views.board import heading, label_kind, media_html
from illusions.views.gauges import certificate_svg, detector_svg

ROUNDS = {"clean": "original", "first": "illusion", "second": "attack"}  # And whose color each takes.


def race_html(race: ArmsRace) -> str:
    run, source = race.run, race.run.source
    longest = max([0, *(max(trial.distance, trial.certificate.radius) for trial in race.trials.values())])

    def knew(name: str) -> str:
        if name not in race.trials:
            return "press “Attack this defense”" if name == "second" and not race.activity else "…"
        return f"attacker knows: {', '.join(map(defense_title, race.trials[name].known)) or 'no defense'}"

    def note(trial: Trial, defense: str) -> str:
        return "" if trial is race.trials["clean"] else f"<small>{knowledge(defense in trial.known)}</small>"

    def row(title: str, detail: str, cell: Callable[[Trial], str], kind: str = "") -> str:
        cells = "".join(f"<td>{cell(race.trials[name]) if name in race.trials else ''}</td>" for name in ROUNDS)
        return f'<tr class="{kind}"><th scope="row">{title}<small>{detail}</small></th>{cells}</tr>'

    def defense_row(name: str, detail: str) -> str:
        return row(defense_title(name), detail, lambda trial: label_html(trial.defended[name], run) + note(trial, name))

    def detector(trial: Trial) -> str:
        words = {True: "Flagged", False: "Not flagged", None: "No verdict: not calibrated"}[trial.detection.flagged]
        scores = ", ".join(f"{name} {cosine:.2f}" for name, cosine in trial.detection.cosines.items())
        verdict = f'<p class="label" title="{escape(scores)}">{words} ({trial.detection.score:.2f})</p>'
        return verdict + detector_svg(trial.detection) + note(trial, DETECTOR)

    def certificate(trial: Trial) -> str:
        proof = trial.certificate
        verdict = f'<p class="label"><span>{escape(proof.label or "Abstains")}</span></p>'
        return verdict + certificate_svg(proof, trial.distance, longest) + note(trial, "smoothing")

    rows = [
        round_headings(knew("first"), knew("second")),
        row("Input", "", lambda trial: media_html(trial.bare.media, source, "The input"), "inputs"),
        row("No defense", "", lambda trial: label_html(trial.bare, run)),
        *(
            defense_row(one.name, one.describe(run.settings.level_of(one.name)))
            for one in defenses_for(source.modality)
            if one.name != "smoothing"
        ),
        row(defense_title(DETECTOR), "agreement of six augmentations", detector),
        row("Randomized smoothing", "the label is proven within the radius (L2)", certificate),
    ]
    return f'<table class="race">{"".join(rows)}</table>{_budgets(race)}'


def round_headings(first: str, second: str) -> str:
    headings = [("Clean input", "what each defense costs"), ("Round 1", first), ("Round 2", second)]
    head = "".join(
        f'<th class="{kind}">{heading(*words)}</th>' for kind, words in zip(ROUNDS.values(), headings, strict=True)
    )
    return f"<tr><td></td>{head}</tr>"


def label_html(column: Column, run: Run) -> str:
    kind = label_kind(column.label, run)
    tag = "<em>target</em>" if kind == "target" else ""
    return f'<p class="label {kind}"><span>{escape(column.label)}</span>{tag}</p>'


def _budgets(race: ArmsRace) -> str:
    if not race.really_changed or race.run.epsilon > WIDE_BUDGET:
        return ""
    original, illusion = (race.run.columns[name] for name in ("original", "illusion"))
    shown = [
        (original, "The original"),
        (illusion, f"Looks the same, {format_epsilon(race.run.epsilon, 'image')} away"),
        (race.really_changed, f"Really changed, at most {WIDE_BUDGET} away"),
    ]
    figures = "".join(
        f"<figure>{media_html(column.media, original.media, title)}"
        f"<figcaption>{title}<br><b>{escape(column.label)}</b></figcaption></figure>"
        for column, title in shown
    )
    return (
        f'<section class="budgets"><div><h3>No budget is the right one</h3><p>Both changes lie within {WIDE_BUDGET} of '
        "the original. A model proven to ignore every change of that size would ignore the real one too.</p></div>"
        f"{figures}</section>"
    )
