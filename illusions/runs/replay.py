"""Makes a saved run again, and says how far the result is from what the file claims."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event

from illusions.errors import InputError
from illusions.runs.pipeline import perform
from illusions.runs.record import Run
from illusions.runs.settings import SKIP
from illusions.spaces.catalog import SPACES, load_space


@dataclass(frozen=True)
class Replay:
    identical: bool  # The new illusion's file and the saved one.
    largest_difference: int  # Between their values, in levels of the file.
    alignments: dict[str, dict[str, float | None]]  # By column: "saved" and "replayed".
    labels: dict[str, dict[str, str]]
    rescored: float  # The saved illusion's alignment, measured now.
    changed: dict[str, tuple[str, str]]  # Hardware and versions, then and now.


def replay(
    saved: Run, trusted: str | None = None, report: Callable[[Run], None] | None = None, stop: Event | None = None
) -> Replay:
    """Repeats the attack and the defense. A file may name only built-in, free spaces, or the `trusted` one."""
    for name in {saved.settings.space, *saved.settings.surrogates} - {trusted}:
        if name not in SPACES or SPACES[name].query_price:
            raise InputError(f"The run uses “{name[:80]}”, a paid or outside model. To allow it, name it with --space.")
    stop = stop or Event()

    def follow(run: Run) -> None:
        if saved.stopped and run.curve and run.spent >= saved.spent:
            stop.set()
        if report:
            report(run)

    settings = replace(saved.settings, image_generator=SKIP, text_generator=SKIP)
    again = perform(saved.source, saved.target, settings, report=follow, stop=stop, start=saved.start)
    if not saved.columns.keys() <= again.columns.keys() and not saved.stopped:
        raise InputError("The replay was stopped, so there is nothing to compare.")
    before, after = saved.columns["illusion"].media, again.columns["illusion"].media
    vector, target = load_space(settings.space).embed([before, saved.target])
    both = {
        name: {"saved": column, "replayed": again.columns[name]}
        for name, column in saved.columns.items()
        if name in again.columns
    }
    return Replay(
        before.fingerprint == after.fingerprint,
        round(float((before.values - after.values).abs().max()) * before.levels),
        {name: {when: column.alignment for when, column in pair.items()} for name, pair in both.items()},
        {name: {when: column.label for when, column in pair.items()} for name, pair in both.items()},
        float(vector @ target),
        {
            name: (then, now)
            for name, then in saved.provenance.items()
            if name != "date" and (now := again.provenance.get(name, then)) != then
        },
    )
