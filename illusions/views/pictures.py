"""Media as data URLs. Embedded in the page, they are never written to disk or shared between visitors."""

import base64
from functools import lru_cache

from PIL import Image

from illusions.media.base import Media
from illusions.media.previews import likeness, webp


def data_url(mime_type: str, data: bytes) -> str:
    return f"data:{mime_type};base64,{base64.b64encode(data).decode()}"


def file_url(media: Media) -> str:
    """The very bytes that were scored."""
    return data_url(media.mime_type, media.file_bytes)


def preview_url(image: Image.Image, side: int = 512) -> str:
    return data_url("image/webp", webp(image, side))


@lru_cache(maxsize=8)
def spectrogram_url(sound: Media, original: Media) -> str:
    return preview_url(likeness(sound, original))
