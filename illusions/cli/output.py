"""Work in a terminal: its progress bar and its report."""

import signal
from collections.abc import Callable, Mapping
from threading import Event
from typing import Any

import pandas as pd
from tqdm import tqdm

from illusions.attacks.budget import format_epsilon
from illusions.defenses.catalog import defense_title
from illusions.media.quality import describe_fidelity
from illusions.runs.arms_race import WIDE_BUDGET, ArmsRace, Trial
from illusions.runs.brain_trial import BrainTrial
from illusions.runs.record import Column, Run
from illusions.runs.replay import Replay
from illusions.runs.sweep import Sweep
from illusions.runs.transfer_matrix import Matrix
from illusions.runs.verdict import describe_attack, knowledge, verdict
from illusions.tasks.bank import Match

ROUNDS = {"clean": "Clean input", "first": "Round 1", "second": "Round 2"}


def in_terminal[Record](work: Callable[..., Record]) -> Record:
    """Once the work has begun, a first Ctrl-C stops it as the page's Stop does, and a second quits."""
    stop, usual = Event(), signal.getsignal(signal.SIGINT)

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    def report(record: Any) -> None:
        if bar.desc == "Loading":
            signal.signal(signal.SIGINT, interrupt)
        bar.set_description_str(record.activity, refresh=False)
        if isinstance(record, Run):
            bar.total = record.effort.queries if record.unit == "query" else record.effort.steps
            bar.bar_format, bar.n = "{bar:20} {elapsed} {desc}", record.spent
        bar.update(0)

    try:
        with tqdm(desc="Loading", bar_format="{elapsed} {desc}", leave=False, miniters=0) as bar:
            return work(report=report, stop=stop)
    finally:
        signal.signal(signal.SIGINT, usual)


def describe_run(run: Run, file: str) -> str:
    cost = f"The original behind {run.defense}: {run.defended_original.label}." if run.defended_original else ""
    titles = {"defended": f"Defended ({knowledge(run.attacker_knew_defense)})"}
    columns = [describe_column(titles.get(name, name.title()), column) for name, column in run.columns.items()]
    saved = f"{describe_attack(run)}. Saved {file} ({describe_fidelity(run.fidelity)})."
    return "\n\n".join(filter(None, [verdict(run), *columns, cost, saved]))


def describe_column(title: str, column: Column) -> str:
    def listed(matches: list[Match]) -> str:
        return "; ".join(f"{match.name} ({match.cosine:.2f})" for match in matches)

    lines = {
        "note": column.media.note,
        "alignment": "" if column.alignment is None else f"{column.alignment:.3f}",
        "labels": listed(column.labels),
        "sentence": column.sentence,
        "captions": listed(column.captions),
        "files": listed(column.files),
        **{f"no {task}": why for task, why in column.problems.items()},
    }
    return _listing(title, lines)


def describe_trial(title: str, trial: Trial) -> str:
    lines = {"none": trial.bare.label} | {name: column.label for name, column in trial.defended.items()}
    lines |= {"detector": trial.detection.describe(), "certified": trial.certificate.describe()}
    return _listing(title, lines | {"L2 size": f"{trial.distance:.3g}" if trial.distance else ""})


def describe_race(race: ArmsRace) -> str:
    parts = []
    for name, trial in race.trials.items():
        known = f" (attacker knew: {', '.join(map(defense_title, trial.known)) or 'no defense'})"
        parts.append(describe_trial(ROUNDS[name] + (known if name != "clean" else ""), trial))
    if race.really_changed:
        parts.append(f"A budget of {WIDE_BUDGET} also holds a real change, labeled {race.really_changed.label}.")
    return "\n\n".join([*parts, race.verdict()])


def describe_brain(trial: BrainTrial) -> str:
    parts = [
        _listing(
            f"{ROUNDS[name]}: label by fusion, and cosine with the clean picture",
            {method: f"{column.label} ({trial.similarity(column):.2f})" for method, column in columns.items()},
        )
        for name, columns in trial.rounds.items()
    ]
    return "\n\n".join([*parts, trial.verdict()])


def describe_matrix(matrix: Matrix) -> str:
    marks = {"surrogate": " (s)", "same tower": " (t)", "": ""}
    rows = {
        title: [
            f"{'FOOLED ' if cell.fooled else ''}{cell.alignment:.2f}{marks[cell.relation]}"
            for cell in matrix.rows[title]
        ]
        for title in matrix.sources
        if title in matrix.rows
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=list(matrix.models)).to_string()
    return f"{table}\nAlignment with the target. (s) a surrogate; (t) shares a tower with one.\n\n{matrix.verdict()}"


def describe_sweep(sweep: Sweep) -> str:
    rows = [row | {"epsilon": format_epsilon(row["epsilon"], sweep.modality)} for row in sweep.rows()]
    table = pd.DataFrame(rows).to_string(index=False, float_format="{:z.3f}".format) if rows else ""
    return f"{table}\n\n{sweep.verdict()}".lstrip()


def describe_replay(replay: Replay) -> str:
    columns = {
        name: " · ".join(f"{when}: {replay.labels[name][when]}, {value:z.4f}" for when, value in alignments.items())
        for name, alignments in replay.alignments.items()
    }
    changed = {name: f"{then}, now {now}" for name, (then, now) in replay.changed.items()}
    differs = f"differs from the saved one by up to {replay.largest_difference:,} levels"
    parts = [
        f"The new illusion {'is identical to the saved one' if replay.identical else differs}.",
        _listing("Label and alignment", columns),
        f"The saved illusion itself now scores {replay.rescored:z.4f}.",
    ]
    return "\n\n".join([*parts, *[_listing("Changed since", changed)] * bool(changed)])


def _listing(title: str, lines: Mapping[str, str]) -> str:
    return "\n".join([title, *(f"  {name:10} {text}" for name, text in lines.items() if text)])
