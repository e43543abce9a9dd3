"""The examples as finished runs, made by the same code as a live one."""

from functools import cache

from illusions.attacks.budget import parse_epsilons
from illusions.media.reading import read
from illusions.runs.arms_race import ArmsRace, arms_race
from illusions.runs.brain_trial import brain_trial
from illusions.runs.dossier import Dossier
from illusions.runs.examples import Example
from illusions.runs.pipeline import perform
from illusions.runs.run_file import open_run
from illusions.runs.settings import Settings
from illusions.runs.sweep import sweep


def record(example: Example) -> Dossier:
    """With a sweep and the attack that knows the defense; for an untargeted example, the brain defense too."""
    source, settings = read(example.source.path), example.settings or Settings()
    target = example.target if isinstance(example.target, str) else read(example.target.path)
    run = perform(source, target, settings)
    return Dossier(
        run,
        arms_race(ArmsRace(run), settings.defense),
        sweep(source, target, settings, parse_epsilons(None, source.modality)),
        brain_trial(run, {"description": target}, attack=True) if run.effort.attack.untargeted else None,
    )


@cache
def recording(example: Example) -> Dossier:
    return open_run(example.recording)
