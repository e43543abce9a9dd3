"""Small, lossy likenesses. Nothing is ever measured on one."""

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


def webp(image: Image.Image, side: int = 512, quality: int = 80) -> bytes:
    file, image = BytesIO(), image.copy()
    image.thumbnail((side, side))
    image.save(file, "WEBP", quality=quality, method=1)
    return file.getvalue()


def likeness(media: Media, original: Media) -> Image.Image:
    """A picture itself, or a sound's spectrogram from 0 to 8 kHz, in the colors of the original's."""
    if isinstance(media, Picture):
        return media.to_pil()
    assert isinstance(media, Sound) and isinstance(original, Sound)
    levels = (_decibels(media) - _decibels(original).max()) / SPECTROGRAM_DECIBELS + 1
    return Image.fromarray(colormaps["magma"](levels.clamp(0, 1).flip(0).numpy(), bytes=True)[..., :3])


@lru_cache(maxsize=2)  # The page asks at every update, and would encode a new file each time.
def amplified_noise(original: Media, illusion: Media) -> tuple[Media, int]:
    """The perturbation, large enough to see or hear, and the factor that it took."""
    noise = illusion.values - original.values
    is_picture = isinstance(original, Picture)
    factor = max(1, round((0.5 if is_picture else 0.2) / (float(noise.abs().max()) or 1)))
    return original.with_values(factor * noise + (0.5 if is_picture else 0)), factor


def _decibels(sound: Sound) -> torch.Tensor:
    samples = resample(sound.values, sound.rate, SPECTROGRAM_RATE)
    spectrum = torch.stft(samples, 512, max(1, len(samples) // 500), window=torch.hann_window(512), return_complex=True)
    return 20 * (spectrum.abs() + 1e-9).log10()
