"""A dossier as one file. The format follows the records' fields, so renaming one takes a migration."""

import csv
import json
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from io import BytesIO, StringIO
from os import PathLike
from typing import Any

import safetensors.torch
import torch
from cattrs import Converter
from PIL.Image import Image
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.picture import LONG_SIDE, Picture, Thermal, decode_picture
from illusions.media.previews import webp
from illusions.media.reading import read_bytes
from illusions.media.sound import Sound, decode_sound, open_audio
from illusions.runs.archive import pack, unpack
from illusions.runs.dossier import Dossier
from illusions.runs.record import Run
from illusions.runs.settings import SUFFIX
from illusions.runs.soundness import check_dossier

FORMAT = 1
INDEX, CURVE, VECTORS = "run.json", "curve.csv", "vectors.safetensors"
MOST_DECODED = 40
LARGEST_NUMBER = 2**32


def run_bytes(dossier: Dossier) -> bytes:
    run = dossier.run
    if "illusion" not in run.columns:
        raise InputError("There is no illusion to save yet.")
    writer = _Writer(_measured_media(dossier))
    parts = {"run": replace(run, activity="", curve=())} | {
        name: part and replace(part, activity="", **({} if name == "sweep" else {"run": None}))
        for name, part in vars(dossier).items()
        if name != "run"
    }
    index = {"format": FORMAT} | {name: writer.converter.unstructure(part) for name, part in parts.items()}
    curve = "".join(f"{step},{alignment!r}\n" for step, alignment in run.curve)
    texts = {INDEX: json.dumps(index, ensure_ascii=False, indent=1), CURVE: f"{run.unit},alignment\n{curve}"}
    members = {name: text.encode() for name, text in texts.items()}
    return pack(members | writer.members | {VECTORS: safetensors.torch.save(writer.vectors)})


def open_run(file: str | PathLike[str] | bytes) -> Dossier:
    """Needs no model, runs no code from the file, and writes nothing."""
    members = unpack(file if isinstance(file, bytes) else read_bytes(file))
    if INDEX not in members:
        raise InputError(f"The file is not a saved run ({SUFFIX}): it has no {INDEX}.")
    try:
        index = json.loads(members[INDEX])
        if (version := int(index["format"])) > FORMAT:
            raise InputError(
                f"The run has format {version}, and this release reads up to {FORMAT}. Upgrade to open it."
            )
        return _structured(index, members)
    except InputError:
        raise
    except Exception as error:  # Whatever a parser makes of a file that someone has changed.
        raise InputError("The saved run is damaged: parts of it are missing or do not fit together.") from error


def _structured(index: dict[str, Any], members: Mapping[str, bytes]) -> Dossier:
    converter = _reader(members)
    index["run"]["curve"] = list(csv.reader(StringIO(members[CURVE].decode())))[1:]
    run = converter.structure(index["run"], Run)
    converter.register_structure_hook(Run, lambda *_: run)  # Every other part refers to this one.
    dossier = converter.structure(index, Dossier)
    check_dossier(dossier)
    return dossier


def _measured_media(dossier: Dossier) -> dict[str, Media]:
    """Those that must come back exactly, by the names that they get."""
    run, race, brain = dossier.run, dossier.race, dossier.brain
    named = {
        "original": run.source,
        "illusion": run.columns["illusion"].media,
        "target": run.target,
        "start": run.start,
    }
    if race and "second" in race.trials:
        named["illusion-aware"] = race.trials["second"].bare.media
    if brain and "second" in brain.rounds:
        named["illusion-brain-aware"] = brain.rounds["second"]["none"].media
    return {name: media for name, media in named.items() if isinstance(media, Media)}


class _Writer:
    """Moves whatever is not text or a number out of the index, and leaves its name there."""

    def __init__(self, measured: Mapping[str, Media]) -> None:
        self.members: dict[str, bytes] = {}
        self.vectors: dict[str, Tensor] = {}
        self._names: dict[object, str] = {}
        for name, media in measured.items():
            data, suffix = _lossless(media, is_for_print=name in ("original", "illusion"))
            self.members[name + suffix] = data
            self._names.setdefault(media.fingerprint, name + suffix)
        self.converter = converter = Converter()
        converter.register_unstructure_hook(Media, self._media)
        converter.register_unstructure_hook(Tensor, self._vector)
        converter.register_unstructure_hook(Image, lambda image: self._member(webp(image, LONG_SIDE), ".webp"))
        converter.register_unstructure_hook(bytes, lambda data: self._member(data, _suffix(data)))
        run_hook = converter.get_unstructure_hook(Run)
        converter.register_unstructure_hook(Run, lambda run: run and run_hook(run))

    def _member(self, data: bytes, suffix: str) -> str:
        name = f"previews/{len(self.members)}{suffix}"
        self.members[name] = data
        return name

    def _media(self, media: Media) -> dict[str, str]:
        if media.fingerprint not in self._names:
            lossy = isinstance(media, Picture) and (webp(media.to_pil(), LONG_SIDE), ".webp")
            self._names[media.fingerprint] = self._member(*(lossy or (media.file_bytes, media.suffix)))
        return {"file": self._names[media.fingerprint], "modality": media.modality, "note": media.note}

    def _vector(self, vector: Tensor) -> str:
        name = self._names.setdefault(vector.numpy().tobytes(), str(len(self.vectors)))
        self.vectors[name] = vector.clone()
        return name


def _suffix(preview: bytes) -> str:
    return ".ogg" if preview.startswith(b"OggS") else ".webp"


def _lossless(media: Media, is_for_print: bool) -> tuple[bytes, str]:
    """WebP is a quarter smaller, but LaTeX takes only PNG."""
    if not isinstance(media, Picture):
        return media.file_bytes, media.suffix
    file, kind = BytesIO(), "png" if is_for_print else "webp"
    media.to_pil().save(file, kind, lossless=True)
    return file.getvalue(), f".{kind}"


def _reader(members: Mapping[str, bytes]) -> Converter:
    vectors, unused = safetensors.torch.load(members[VECTORS]), dict(members)

    @cache
    def decode(file: str, modality: str, note: str) -> Media:
        if decode.cache_info().currsize >= MOST_DECODED:
            raise ValueError("too many pictures and sounds")
        if modality == Sound.modality:
            with open_audio(members[file]) as container:
                return replace(decode_sound(container, may_be_silent=True), note=note)
        kind = {Picture.modality: Picture, Thermal.modality: Thermal}[modality]
        return replace(decode_picture(members[file], kind, most_pixels=2 * 10**6), note=note)

    def picture(file: str, _: type) -> Image:
        decoded = decode(file, Picture.modality, "")
        assert isinstance(decoded, Picture)
        return decoded.to_pil()

    def number(value: Any, kind: type) -> Any:
        if not abs(kind(value)) <= LARGEST_NUMBER:
            raise ValueError("not a number")
        return kind(value)

    def text(value: Any, _: type) -> str:
        return str.encode(value).decode()  # Neither another type nor half a surrogate pair passes.

    def epsilon(value: Any, _: type) -> str | float | None:
        return value if value is None else text(value, str) if isinstance(value, str) else number(value, float)

    converter = Converter(detailed_validation=False)
    for kind, hook in {
        Media: lambda facts, _: decode(**facts),
        Media | str: lambda value, _: text(value, str) if isinstance(value, str) else decode(**value),
        str | float | None: epsilon,
        Tensor: lambda name, _: vectors[name].to(torch.float32),
        Image: picture,
        bytes: lambda name, _: unused.pop(name),  # Once each, or a small file could fill a huge page.
        str: text,
        float: number,
        int: number,
        bool: lambda value, _: bool(value),
    }.items():
        converter.register_structure_hook(kind, hook)
    return converter
