"""The columns that a slide and a figure share."""

from dataclasses import dataclass

from illusions.attacks.budget import format_epsilon
from illusions.defenses.catalog import DEFENSES, DETECTOR
from illusions.runs.dossier import Dossier
from illusions.runs.record import Column, Run
from illusions.runs.verdict import describe_attack, knowledge


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    detail: str
    column: Column
    mark: str  # What its label amounts to, in a sign and a word, so that nothing rests on color.


def panels(dossier: Dossier) -> dict[str, Panel]:
    """The original and the illusion, then "defended" and "evasion" if there are such."""
    run, race = dossier.run, dossier.race
    words = {
        "original": ("Original", "untouched"),
        "illusion": ("Illusion", f"ε = {format_epsilon(run.epsilon, run.source.modality)}"),
        "defended": ("Defended", knowledge(run.attacker_knew_defense)),
        "evasion": ("Evasion", knowledge(True)),
    }
    columns = run.columns | ({"evasion": race.evasion} if race and race.evasion else {})
    return {
        name: Panel(*words[name], columns[name], "" if name == "original" else _mark(columns[name].label, run))
        for name in words
        if name in columns
    }


def circumstances(dossier: Dossier) -> str:
    run, race = dossier.run, dossier.race
    said = [describe_attack(run), *[f"defense: {run.defense}"] * ("defended" in run.columns)]
    if race and race.evasion and (known := race.trials["second"].known[0]) != run.settings.defense:
        said.append(
            f"the second attacker knows: {'the detector' if known == DETECTOR else DEFENSES[known].describe(None)}"
        )
    return " · ".join(said)


def _mark(label: str, run: Run) -> str:
    if label == run.columns["original"].label:
        return "✓ as before"
    return "✗ fooled" if run.is_fooled_by(label) else "? neither"
