"""The folder that `illusions craft` writes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from illusions.errors import InputError
from illusions.media.picture import Picture
from illusions.paths import write_whole
from illusions.runs.arms_race import ArmsRace
from illusions.runs.brain_trial import BrainTrial
from illusions.runs.dossier import Dossier
from illusions.runs.record import Run
from illusions.runs.run_file import run_bytes
from illusions.runs.settings import SUFFIX
from illusions.runs.verdict import verdict

RUN_FILE = f"run{SUFFIX}"
RESULT_FILES = (
    "result.json",
    RUN_FILE,
    *(f"{name}.{suffix}" for name in ("illusion", "illusion-aware") for suffix in ("png", "wav")),
    *(f"generated-{name}.png" for name in ("original", "illusion", "defended")),
)


def check_folder(folder: Path, replace: bool, inputs: Iterable[Path | None]) -> None:
    """Before any work is done, so that none is lost."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    earlier = [folder / name for name in RESULT_FILES if (folder / name).exists()]
    if any(path and path.samefile(result) for path in inputs for result in earlier):
        raise InputError(f"The results would replace an input in {folder}. Choose another folder.")
    if earlier and not replace:
        raise InputError(f"{earlier[0]} exists. Choose another folder, or add --force.")
    folder.mkdir(parents=True, exist_ok=True)


def save(run: Run, folder: Path, race: ArmsRace | None = None, brain: BrainTrial | None = None) -> dict[str, Any]:
    illusion = run.columns["illusion"].media
    written = [illusion.save(folder / f"illusion{illusion.suffix}")]
    for name, column in run.columns.items():
        if column.picture:
            written.append(Picture.from_pil(column.picture).save(folder / f"generated-{name}.png"))
    if race and "second" in race.trials:
        written.append(race.trials["second"].bare.media.save(folder / f"illusion-aware{illusion.suffix}"))
    if brain and "second" in brain.rounds:
        written.append(brain.rounds["second"]["none"].media.save(folder / "illusion-aware.png"))
    for stale in {folder / name for name in RESULT_FILES} - set(written):  # They would pass for this run's.
        stale.unlink(missing_ok=True)
    summary = {"verdict": verdict(run), "file": str(written[0]), **run.summary()}
    if race:
        summary["arms_race"] = {name: trial.summary() for name, trial in race.trials.items()}
    if brain:
        summary["brain"] = brain.summary()
    write_whole(folder / "result.json", (json.dumps(summary, ensure_ascii=False, indent=2) + "\n").encode())
    write_whole(folder / RUN_FILE, run_bytes(Dossier(run, race, brain=brain)))
    return summary
