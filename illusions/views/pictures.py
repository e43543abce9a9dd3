"""Media as data URLs. Embedded in the page, they are never written to disk or shared between visitors."""

import base64
from functools import lru_cache
from io import BytesIO

import torch
from matplotlib import colormaps
from PIL import Image

from illusions.media.base import Media
from illusions.media.picture import Picture
from illusions.media.sound import Sound, resample

SPECTROGRAM_RATE = 16_000
SPECTROGRAM_DECIBELS = 80


def _url(mime_type: str, data: bytes) -> str:
    return f"data:{mime_type};base64,{base64.b64encode(data).decode()}"


@lru_cache(maxsize=8)
def file_url(media: Media) -> str:
    """The very bytes that were scored."""
    return _url(media.mime_type, media.file_bytes)


def preview_url(image: Image.Image, side: int = 512) -> str:
    """Small and lossy: only for pictures that nothing is measured on."""
    file, image = BytesIO(), image.copy()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=90, subsampling=0)
    return _url("image/jpeg", file.getvalue())


@lru_cache(maxsize=8)
def spectrogram_url(sound: Sound, scale_of: Sound) -> str:
    """0 to 8 kHz, in the colors of `scale_of`, so that neighbors can be compared."""
    levels = (_decibels(sound) - _decibels(scale_of).max()) / SPECTROGRAM_DECIBELS + 1
    return preview_url(Image.fromarray(colormaps["magma"](levels.clamp(0, 1).flip(0).numpy(), bytes=True)[..., :3]))


def _decibels(sound: Sound) -> torch.Tensor:
    samples = resample(sound.values, sound.rate, SPECTROGRAM_RATE)
    spectrum = torch.stft(samples, 512, max(1, len(samples) // 500), window=torch.hann_window(512), return_complex=True)
    return 20 * (spectrum.abs() + 1e-9).log10()


@lru_cache(maxsize=2)
def amplified_noise(original: Media, illusion: Media) -> tuple[Media, int]:
    """The perturbation, large enough to see or hear, and the factor that it took."""
    noise = illusion.values - original.values
    is_picture = isinstance(original, Picture)
    factor = max(1, round((0.5 if is_picture else 0.2) / (float(noise.abs().max()) or 1)))
    return original.with_values(factor * noise + (0.5 if is_picture else 0)), factor
