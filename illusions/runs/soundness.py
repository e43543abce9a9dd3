"""Whether a dossier from a file has the shape of one that was made here. Its numbers are `replay`'s to check."""

from illusions.defenses.catalog import DETECTOR, defenses_for
from illusions.media.quality import describe_fidelity
from illusions.runs.brain_trial import METHODS
from illusions.runs.dossier import Dossier
from illusions.runs.record import Column, Run
from illusions.runs.sweep import MOST_BUDGETS

MOST_FRAMES = 40
ROUNDS = {"clean", "first", "second"}


def check_dossier(dossier: Dossier) -> None:
    """Raises some exception if it has not."""
    run, race, sweep, brain = dossier.run, dossier.race, dossier.sweep, dossier.brain
    defenses = {defense.name: defense for defense in defenses_for(run.source.modality)}
    defenses[run.settings.defense].level(run.settings.defense_level)
    describe_fidelity(run.fidelity)
    _require(
        {"original", "illusion"} <= run.columns.keys() <= {"original", "illusion", "defended"},
        run.columns["illusion"].media.values.shape == run.source.values.shape,
        run.flipped_at is None or run.flipped_at in dict(run.curve),
        run.effort.steps > 0 or run.unit == "query",
        len(run.frames) <= MOST_FRAMES and all(frame.labels for frame in run.frames),
        all(match.name in run.files for column in run.columns.values() for match in column.files[:1]),
    )
    columns = [*run.columns.values(), run.defended_original]
    if race:
        _require(race.trials.keys() <= ROUNDS, "clean" in race.trials or not race.trials)
        _require(race.evasion is None or "second" in race.trials)
        for trial in race.trials.values():
            _require(trial.defended.keys() == defenses.keys(), set(trial.known) <= {*defenses, DETECTOR})
            calibration = trial.detection.calibration
            _require(bool(trial.detection.cosines), calibration is None or abs(calibration.threshold) <= 1)
            columns += [trial.bare, *trial.defended.values()]
        columns += [race.really_changed, race.evasion]
        race.verdict()
    if brain:
        _require(brain.rounds.keys() <= ROUNDS, all(by.keys() == METHODS.keys() for by in brain.rounds.values()))
        columns += [column for by_method in brain.rounds.values() for column in by_method.values()]
    if sweep:
        _require(0 < len(sweep.epsilons) <= MOST_BUDGETS, len(sweep.points) <= len(sweep.epsilons))
        for point in sweep.points:
            describe_fidelity(point.attack.fidelity)
    _require(*(_fits(column, run) for column in columns if column))


def _fits(column: Column, run: Run) -> bool:
    same_input = type(column.media) is type(run.source)
    same_space = column.vector.ndim == 1 and column.vector.shape == run.columns["original"].vector.shape
    return same_input and same_space and bool(column.labels and column.captions) and column.alignment is not None


def _require(*conditions: bool) -> None:
    if not all(conditions):
        raise ValueError("the parts do not fit together")
