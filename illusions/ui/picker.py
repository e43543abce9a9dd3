"""The control that takes a picture or a sound."""

from pathlib import Path
from threading import BoundedSemaphore
from typing import Any

import gradio as gr

from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.reading import read, read_named
from illusions.spaces.catalog import DEFAULT_SPACE, space_info

KINDS = {"text": "Text", "image": "Picture", "sound": "Sound", "thermal": "Thermal"}
Values = dict[Any, Any]
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
DECODING = BoundedSemaphore(2)  # A large picture takes half a gigabyte on its way in, and a room may send thirty.


def read_upload(path: Path) -> Media:
    with DECODING:
        return read_named(path)


class MediaPicker:
    """A picture or a sound, and for a target also text."""

    def __init__(self, role: str, kind: str, picture: Path | None = None) -> None:
        self.role = role
        self.kind = gr.Radio(
            self.kinds(DEFAULT_SPACE), value=kind, label=role.title(), elem_id=f"{role}-kind", elem_classes="kinds"
        )
        self.picture = gr.Image(
            picture,
            type="filepath",
            image_mode=None,
            height=170,
            show_label=False,
            buttons=[],
            visible=kind == "image",
            elem_id=f"{role}-picture",
        )
        self.sound = gr.Audio(
            type="filepath",
            sources=["upload", "microphone"],
            editable=False,
            show_label=False,
            buttons=[],
            visible=False,
            elem_id=f"{role}-sound",
        )
        # Gradio would decode the upload first, with no limits and with tracebacks for bad files.
        self.picture.preprocess = self.sound.preprocess = lambda upload: upload and upload.path
        self.picture.upload(_viewable, self.picture, self.picture, **QUIET)

    def kinds(self, space: str) -> list[tuple[str, str]]:
        allowed = set(space_info(space).modalities) - ({"text"} if self.role == "source" else set())
        return [(title, kind) for kind, title in KINDS.items() if kind in allowed]

    def show(self, kind: str) -> dict[Any, dict[str, Any]]:
        return {self.picture: {"visible": kind in ("image", "thermal")}, self.sound: {"visible": kind == "sound"}}

    def component(self, kind: str) -> Any:
        return self.sound if kind == "sound" else self.picture

    def read(self, values: Values) -> Media:
        kind = values[self.kind]
        if not (path := values[self.component(kind)]):
            raise InputError(
                f"Add a {self.role} {'sound' if kind == 'sound' else 'picture'} first, or choose an example."
            )
        try:
            with DECODING:
                return read(path, thermal=kind == "thermal")
        except InputError as error:
            raise InputError(f"{self.role.title()}: {error}") from error


def _viewable(path: str) -> Any:
    """Browsers cannot show HEIC or TIFF, so those are swapped for what `read` makes of them."""
    if not path or Path(path).suffix.lower() not in (".heic", ".heif", ".tif", ".tiff"):
        return gr.skip()
    try:
        media = read_upload(Path(path))
    except InputError:
        return gr.skip()  # Run will say why.
    return str(media.save(Path(path).with_suffix(media.suffix)))
