"""A run, and everything that has been tried on it since. This is what is saved, recorded and presented."""

from dataclasses import dataclass

from illusions.runs.arms_race import ArmsRace
from illusions.runs.brain_trial import BrainTrial
from illusions.runs.record import Run
from illusions.runs.sweep import Sweep


@dataclass(frozen=True, eq=False)
class Dossier:
    run: Run
    race: ArmsRace | None = None
    sweep: Sweep | None = None
    brain: BrainTrial | None = None
