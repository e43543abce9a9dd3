"""Pictures: (channels, height, width) in [0, 1], as a viewer would show them."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from typing import Self

import numpy as np
import torch
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF", "BMP")
MAX_PIXELS = 120_000_000
LONG_SIDE = 1024
SHORT_SIDE = 16

register_heif_opener()
# Pillow warns from 89 megapixels; MAX_PIXELS is the limit here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Picture(Media):
    modality = "image"
    noun = "picture"
    suffix = ".png"
    mime_type = "image/png"
    levels = 255
    limits = (0.0, 1.0)
    mode = "RGB"

    @classmethod
    def from_pil(cls, image: Image.Image, note: str = "") -> Self:
        pixels = torch.from_numpy(np.atleast_3d(np.array(image.convert(cls.mode))))
        return cls(pixels.permute(2, 0, 1).contiguous() / 255, note=note)

    def to_pil(self) -> Image.Image:
        pixels = self.values.mul(255).round().byte()
        return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy())

    def _encode(self) -> bytes:
        file = BytesIO()
        self.to_pil().save(file, "PNG", compress_level=1)  # Noise barely compresses, so effort is wasted.
        return file.getvalue()


class Thermal(Picture):
    """A one-channel picture from a heat camera."""

    modality = "thermal"
    noun = "thermal picture"
    mode = "L"


def resize(pixels: Tensor, size: Sequence[int]) -> Tensor:
    """A batch of pictures at another height and width, with gradients."""
    if pixels.shape[-2:] == tuple(size):
        return pixels
    return torch.nn.functional.interpolate(pixels, tuple(size), mode="bilinear", antialias=True)


def standardize(pixels: Tensor, mean: Sequence[float], std: Sequence[float]) -> Tensor:
    """torchvision's normalize copies its constants to the GPU at every call, and waits for that."""
    return (pixels - _per_channel(tuple(mean), pixels.device)) / _per_channel(tuple(std), pixels.device)


@cache
def _per_channel(values: tuple[float, ...], device: torch.device) -> Tensor:
    return torch.tensor(values, device=device)[:, None, None]


def decode_picture(data: bytes, kind: type[Picture] = Picture, most_pixels: int = MAX_PIXELS) -> Picture:
    """Raises Pillow's UnidentifiedImageError if the bytes are not a picture at all."""
    too_large = InputError(f"The picture is over the limit of {most_pixels // 10**6} megapixels.")
    try:
        image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    pixel_count = image.width * image.height
    if pixel_count > most_pixels:
        raise too_large

    profile = image.info.get("icc_profile")
    shrink = min(1.0, LONG_SIDE / max(image.size))
    size = [max(1, round(side * shrink)) for side in image.size]
    if min(size) < SHORT_SIDE:
        raise InputError(
            f"The picture is too small or too narrow ({image.width} × {image.height} px): "
            f"it needs {SHORT_SIDE} px on each side, with the long side at most {LONG_SIDE} px."
        )
    image.draft(None, (size[0], size[1]))  # JPEG can skip most of the decoding.
    ImageOps.exif_transpose(image, in_place=True)
    image = _eight_bit(image)
    image.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.LANCZOS)
    note = f"Scaled from {pixel_count / 1e6:.1f} megapixels to {image.width} × {image.height}." if shrink < 1 else ""
    return kind.from_pil(_srgb_on_white(image, profile), note)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Converts to a mode that resizes well. Pillow's own conversion would clip deep gray to white."""
    if image.mode.startswith(("I", "F")):
        full_scale = 1 if image.mode == "F" else 65535
        gray = np.asarray(image, dtype=np.float32) / full_scale
        if not ((gray >= 0) & (gray <= 1)).all():
            raise InputError(f"The picture's values lie outside 0 to {full_scale}, so its white level is unknown.")
        return Image.fromarray((gray * 255).round().astype(np.uint8))
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _srgb_on_white(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a profile that does not fit the picture.
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
    return image
