"""The brain defense on a finished run: the clean picture, the illusion, and one made to get through the fusion."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

import numpy as np
import torch

from illusions.attacks.catalog import DEFAULT_ATTACK
from illusions.defenses.brain.evidence import brain_evidence
from illusions.defenses.brain.fusion import FUSIONS
from illusions.defenses.catalog import BRAIN
from illusions.errors import InputError, Stopped
from illusions.media.base import Media
from illusions.runs.crafting import craft
from illusions.runs.downstream import Downstream
from illusions.runs.record import Column, Run
from illusions.runs.reporting import Reporter
from illusions.runs.verdict import knowledge, quoted
from illusions.spaces.catalog import load_space

METHODS = {
    "none": ("No defense", ""),
    "paper": ("The paper’s MLP", "brain and picture vectors, side by side"),
    "trust": ("Trust fusion", "the default: believes the views that agree"),
    "alone": ("The brain alone", "ignores the picture"),
}


@dataclass(frozen=True, eq=False)
class BrainTrial:
    run: Run
    source: str
    rounds: dict[str, dict[str, Column]] = field(default_factory=dict)  # "clean", "first", "second"; then by method.
    activity: str = ""

    def similarity(self, column: Column) -> float:
        return float(column.vector @ self.run.columns["original"].vector)

    def verdict(self) -> str:
        if "first" not in self.rounds:
            return "Stopped before the illusion was defended."
        aware = "second" in self.rounds
        fused = self.rounds["second" if aware else "first"]["trust"]
        outcome = "Still fooled" if self.run.is_fooled_by(fused.label) else "Held"
        return (
            f"{outcome} ({knowledge(aware)}): with the trust fusion the label is {quoted(fused.label)}. "
            f"The brain vector is from {self.source}."
        )

    def summary(self) -> dict[str, Any]:
        def told(column: Column) -> dict[str, Any]:
            return {"label": column.label, "caption": column.captions[0].name, "similarity": self.similarity(column)}

        rounds = {name: {method: told(one) for method, one in by.items()} for name, by in self.rounds.items()}
        return {"source": self.source, **rounds}


def brain_trial(
    run: Run,
    evidence: Mapping[str, Any],
    attack: bool,
    report: Callable[[BrainTrial], None] | None = None,
    stop: Event | None = None,
) -> BrainTrial:
    """`evidence` has the keywords of `brain_evidence`. The attacker is given the brain vector too."""
    space, source = load_space(run.settings.space), run.source
    if source.modality != "image":
        raise InputError("The brain defense is for pictures. Make a picture's illusion first.")
    brains = {name: brain_evidence(space, **evidence, fusion=name) for name in FUSIONS}
    tasks = Downstream(space, source.modality, run.target, run.settings, {})
    progress = Reporter(BrainTrial(run, brains["trust"].source), report, stop)

    @torch.no_grad()
    def judge(name: str, picture: Media) -> None:
        progress.begin(f"Defending the {name} picture")
        columns = {"none": tasks.column(picture), "alone": tasks.column(picture, brains["trust"].vector)}
        for method, brain in brains.items():
            encode = brain.guard(space.encoder(picture), np.random.default_rng(tasks.seed + 1))  # Not the attacker's.
            columns[method] = tasks.column(picture, encode(picture.values[None])[0])
        progress.update(rounds=progress.record.rounds | {name: columns})

    with suppress(Stopped):
        judge("clean", source)
        judge("first", run.columns["illusion"].media)
        if attack:
            name = run.settings.attack if run.effort.attack.is_white_box else DEFAULT_ATTACK
            options = replace(run.settings, attack=name).craft_options()
            options["evade"] = {BRAIN: brains["trust"]}
            activity = "Attacking through the trust fusion: step "
            second = craft(
                space, source, run.target, **options, on_step=lambda s: progress.begin(f"{activity}{s.index}")
            )
            judge("second", second.media)
    progress.update(activity="")
    return progress.record
