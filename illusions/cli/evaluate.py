"""The subcommands that measure a folder: the tables of docs/results.md and docs/performance.md."""

import sys
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from illusions.cli import options as o
from illusions.defenses.catalog import DEFAULT_DEFENSE
from illusions.errors import InputError
from illusions.spaces.catalog import DEFAULT_SPACE

app = Typer()

# Each table is the function of that name in this module of illusions.evaluation.
_MODULES = {
    "white-box": "white_box",
    "pictures": "generation",
    "sentences": "generation",
    "transfer": "black_box",
    "leave-one-out": "black_box",
    "queries": "black_box",
    "defense": "countermeasures",
    "detector": "countermeasures",
    "smoothing": "countermeasures",
    "brain": "brain",
}
_NUMBERS = tuple("12345678")
Table = StrEnum("Table", [*_NUMBERS, "all", *_MODULES])  # type: ignore[misc]
Folder = Annotated[Path, Argument(help="Pictures or sounds, with a metadata.csv of file_name and label.")]
Targets = Annotated[Path | None, Option(help="A list of texts, or a folder of media, to aim at.")]


@app.command()
def evaluate(
    table: Table,
    folder: Folder,
    out: Annotated[Path, Option(help="For the tables, and for illusions that later calls reuse.")],
    count: Annotated[int, Option(min=1)] = 100,
    epsilon: o.Epsilon = None,
    targets: Targets = None,
    space: o.SpaceName = DEFAULT_SPACE,
    steps: o.Steps = None,
    surrogates: o.Surrogates = None,
    queries: o.Queries = None,
    early_stop: o.EarlyStop = True,
    defense: o.DefenseName = DEFAULT_DEFENSE,
    defense_level: o.DefenseLevel = None,
    evade: o.Evade = None,
    attacks: Annotated[list[str] | None, Option("--attack", help="For brain: only this one. May be repeated.")] = None,
    mindbridge: o.UseMindBridge = False,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Measure a table on a folder of your own: 1 to 8 of the first paper, all of those that fit, or a named one."""
    settings = o.settings_from(locals())
    from illusions.evaluation.pairs import Study
    from illusions.evaluation.tables import tabulate

    if table != "brain" and (attacks or mindbridge):
        raise InputError("--attack and --mindbridge are for the brain table. The others choose their own attacks.")
    if table in _MODULES:
        measure = getattr(import_module(f"illusions.evaluation.{_MODULES[table]}"), table.replace("-", "_"))
        if table == "brain":
            print(tabulate(measure(settings, folder, out, count, attacks, mindbridge), out / table))
        else:
            print(tabulate(measure(Study(settings, folder, out, count, targets)), out / table))
        return
    from illusions.evaluation.paper import paper_table

    written = []
    for number in _NUMBERS if table == "all" else [table]:
        try:
            study = Study(settings, folder, out, count, targets, "caption" if number == "4" else "label")
            written.append(tabulate(paper_table(number, study), out / f"table-{number}"))
            print(f"Table {number}\n\n{written[-1]}")
        except InputError as error:
            if table != "all":
                raise
            print(f"Table {number} is left out: {error}", file=sys.stderr)
    raise Exit(not written)


@app.command()
def benchmark(
    folder: Folder,
    out: Annotated[Path, Option(help="For the table and its cases.")],
    count: Annotated[int, Option(min=1)] = 3,
    epsilon: o.Epsilon = None,
    targets: Targets = None,
    space: o.SpaceName = DEFAULT_SPACE,
    steps: Annotated[int | None, Option(help="Of the paper's loop, whose last alignment is the goal: 300.")] = None,
    library: Annotated[bool, Option(help="Also race ART's PGD and APGD. Needs the benchmark extra.")] = False,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Race this project's attack against the paper's loop, in steps and in seconds."""
    settings = o.settings_from(locals())
    from illusions.evaluation import speed
    from illusions.evaluation.pairs import Study
    from illusions.evaluation.tables import tabulate

    if library and not find_spec("art"):
        raise InputError("--library needs ART: pip install adversarial-robustness-toolbox.")
    rivals = import_module("illusions.evaluation.art_baseline").contenders if library else None
    print(tabulate(speed.benchmark(Study(settings, folder, out, count, targets), rivals), out / "benchmark"))
