"""Changes to a batch of sounds that keep what they say, and their length. Gradients pass through all of them."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import pad

from illusions.media.sound import OPUS_RATE, decoded_blocks, open_audio, opus_file, resample


def add_noise(samples: Tensor, snr: float, random: Generator) -> Tensor:
    noise = torch.from_numpy(random.standard_normal(samples.shape, dtype=np.float32)).to(samples)
    return samples + noise * samples.detach().std(dim=-1, keepdim=True) * 10 ** (-snr / 20)


def low_pass(samples: Tensor, rate: int, cutoff: float) -> Tensor:
    """A fourth-order Butterworth response, without its delay."""
    frequencies = torch.fft.rfftfreq(samples.shape[-1], 1 / rate, device=samples.device)
    return torch.fft.irfft(torch.fft.rfft(samples) * (1 + (frequencies / cutoff) ** 8).rsqrt(), samples.shape[-1])


def through_rate(samples: Tensor, rate: int, low_rate: float) -> Tensor:
    """Down to a lower rate and back."""
    lowered = resample(samples, rate, low_rate)
    return resample(lowered, lowered.shape[-1], samples.shape[-1])


def opus(samples: Tensor, rate: int, kilobits: float) -> Tensor:
    """The real codec going forward. Going backward it counts as no change."""
    decoded = []
    for clip in resample(samples.detach().cpu(), rate, OPUS_RATE):
        with open_audio(opus_file(clip, kilobits)) as reader:
            blocks = np.concatenate([block[:, 0] for block, _ in decoded_blocks(reader)])
        decoded.append(_with_length(torch.from_numpy(blocks), len(clip)))
    restored = resample(torch.stack(decoded), len(decoded[0]), samples.shape[-1])
    return restored.to(samples) + (samples - samples.detach())


def random_view(samples: Tensor, random: Generator) -> Tensor:
    """One of the views that consensus averages: a little faster or slower, shifted, and noisy."""
    return add_noise(shift(_change_speed(samples, random), random), random.uniform(15, 25), random)


def augmentations(rate: int) -> dict[str, Callable[[Tensor, Generator], Tensor]]:
    """The detector's six, as counterparts of those for pictures."""
    return {
        "Opus": lambda samples, random: opus(samples, rate, 16),
        "low-pass": lambda samples, random: low_pass(samples, rate, random.uniform(3000, 6000)),
        "speed": _change_speed,
        "noise": lambda samples, random: add_noise(samples, random.uniform(20, 30), random),
        "shift": shift,
        "echo": lambda samples, random: samples + 0.5 * samples.roll(int(rate * random.uniform(0.02, 0.06)), dims=-1),
    }


def _change_speed(samples: Tensor, random: Generator) -> Tensor:
    return _with_length(resample(samples, 1, random.uniform(0.9, 1.1)), samples.shape[-1])


def shift(samples: Tensor, random: Generator) -> Tensor:
    return samples.roll(int(random.integers(400)), dims=-1)


def _with_length(samples: Tensor, length: int) -> Tensor:
    return pad(samples, (0, length - samples.shape[-1]))
