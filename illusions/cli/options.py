"""The options that several subcommands share, and reading the files that they name."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tqdm import tqdm
from typer import Argument, Option

from illusions.attacks.catalog import ATTACKS, DEFAULT_QUERIES
from illusions.defenses.catalog import DEFENSES, DETECTOR
from illusions.errors import InputError
from illusions.runs.settings import SKIP, Settings
from illusions.spaces.catalog import SPACES
from illusions.tasks.generators import IMAGE_GENERATORS, TEXT_GENERATORS

if TYPE_CHECKING:
    from illusions.media.base import Media

Source = Annotated[Path, Argument(help="A picture or a sound.")]
SpaceName = Annotated[str, Option(help=f"{', '.join(SPACES)}, or open_clip:ARCH/TAG.")]
TargetText = Annotated[str | None, Option(help="Any text.")]
TargetFile = Annotated[Path | None, Option(help="A picture or a sound, in place of a text.")]
Epsilon = Annotated[str | None, Option(help="Like 8/255 or 0.005, the defaults for pictures and sounds.")]
Labels = Annotated[Path | None, Option(help="A text or CSV file of labels, in place of the built-in set.")]
Captions = Annotated[Path | None, Option(help="A text or CSV file of captions to retrieve from.")]
Search = Annotated[Path | None, Option(help="A folder of pictures or sounds to retrieve from.")]
Painter = Annotated[str | None, Option(help=f"{', '.join(g.name for g in IMAGE_GENERATORS)} or {SKIP}.")]
Writer = Annotated[str | None, Option(help=f"{', '.join(g.name for g in TEXT_GENERATORS)} or {SKIP}.")]
Question = Annotated[str, Option(help="Answered in place of the caption.")]
IsThermal = Annotated[bool, Option("--thermal", help="The input is from a heat camera.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace earlier results.")]
AttackName = Annotated[str, Option(help=f"{', '.join(ATTACKS)}.")]
Steps = Annotated[int | None, Option(help="Of gradient descent. The default depends on the attack.")]
Surrogates = Annotated[list[str] | None, Option("--surrogate", help="A space to transfer from. May be repeated.")]
Queries = Annotated[int | None, Option(help=f"The query budget: {DEFAULT_QUERIES:,}, unless the space charges.")]
EarlyStop = Annotated[bool, Option(help="End a query attack once the label has flipped.")]
DefenseName = Annotated[str, Option(help=f"{', '.join(DEFENSES)}.")]
DefenseLevel = Annotated[float | None, Option(help="The defense's dial, such as JPEG's quality.")]
Evade = Annotated[list[str] | None, Option(help=f"A defense, or {DETECTOR}, that the attacker knows. May be repeated.")]
Description = Annotated[str | None, Option(help="Try the brain defense with what you see, as a stand-in for fMRI.")]
Decoded = Annotated[str | None, Option(help="Try the brain defense with a caption decoded from fMRI.")]
Recording = Annotated[str | None, Option(help="Try the brain defense with voxels: FILE or FILE:ARRAY.")]
UseMindBridge = Annotated[bool, Option("--mindbridge", help="Decode NSD's voxels with MindBridge, not ridge.")]


def evidence_from(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in ("description", "decoded", "recording") if arguments[name] is not None}


def settings_from(arguments: dict[str, Any]) -> Settings:
    """From those of a command's arguments that are named like settings."""
    from illusions.media.tables import read_list

    given = {name: value for name, value in arguments.items() if name in vars(Settings()) and value is not None}
    given |= {name: tuple(given[name]) for name in given.keys() & {"surrogates", "evade"}}
    given |= {name: read_list(given[name], name[:-1]) for name in given.keys() & {"labels", "captions"}}
    return Settings(**given)


def read_target(text: str | None, file: Path | None) -> "Media | str":
    from illusions.media.reading import read_named

    if file and text is None:
        return read_named(file)
    if text is None or file:
        raise InputError("Give one of --target TEXT and --target-file FILE.")
    return text


def read_folder(folder: Path | None) -> "dict[str, Media]":
    from illusions.media.folders import media_files
    from illusions.media.reading import read_named

    if folder is None:
        return {}
    return {
        str(file.relative_to(folder)): read_named(file) for file in tqdm(media_files(folder), "Reading", leave=False)
    }


def refuse_to_replace(paths: Iterable[Path], force: bool) -> None:
    for path in paths:
        if path.exists() and not force:
            raise InputError(f"{path} exists. Choose another name, or add --force.")


def report(summary: Any, words: str, as_json: bool) -> None:
    print(json.dumps(summary, ensure_ascii=False) if as_json else words)
