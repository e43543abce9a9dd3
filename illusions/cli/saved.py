"""The subcommands that make and use saved runs."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option, Typer

from illusions.cli import options as o
from illusions.errors import InputError
from illusions.paths import write_whole
from illusions.runs.examples import ALL_EXAMPLES, RECORDINGS
from illusions.spaces.catalog import load_space

app = Typer()
SavedRun = Annotated[Path, Argument(help="A .illusion file, from `illusions craft` or the page.")]


@app.command()
def export(
    run: SavedRun,
    outputs: Annotated[list[Path], Argument(help="Names that end in .png, .pdf, .svg or .html.")],
    force: o.Force = False,
) -> None:
    """Write a saved run as a figure or a slide. No model is needed."""
    from illusions.runs.run_file import open_run
    from illusions.views.exports import exported

    o.refuse_to_replace(outputs, force)
    dossier = open_run(run)
    for path, data in {path: exported(dossier, path.suffix.lower()) for path in outputs}.items():
        print(f"Saved {write_whole(path, data)}.")


@app.command()
def replay(
    run: SavedRun,
    space: Annotated[str | None, Option(help="A paid or outside space that the run may use.")] = None,
    as_json: o.AsJson = False,
) -> None:
    """Make a saved run's illusion again, and report the difference."""
    from illusions.cli import output
    from illusions.runs import replay as replays
    from illusions.runs.run_file import open_run

    result = output.in_terminal(partial(replays.replay, open_run(run).run, space))
    o.report(asdict(result), output.describe_replay(result), as_json)


@app.command()
def record(
    names: Annotated[list[str] | None, Argument(help=f"Only these, of {', '.join(ALL_EXAMPLES)}.")] = None,
    out: Annotated[Path | None, Option(help="In place of the folder that the page reads them from.")] = None,
) -> None:
    """Make the examples' recordings again."""
    from illusions.runs import recordings
    from illusions.runs.atlas import save_atlas
    from illusions.runs.run_file import run_bytes

    if unknown := set(names or ()) - ALL_EXAMPLES.keys():
        raise InputError(f"There is no example called “{unknown.pop()}”. Choose from {', '.join(ALL_EXAMPLES)}.")
    folder = out or RECORDINGS
    save_atlas(load_space(), folder)
    for name in tqdm(names or ALL_EXAMPLES, unit="example"):
        example = ALL_EXAMPLES[name]
        write_whole(folder / example.recording.name, run_bytes(recordings.record(example)))
