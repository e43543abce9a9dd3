"""ImageBind's spectrogram. torchaudio's `fbank` gives the same, but builds its filters on the host at every call."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import pad
from torchaudio.compliance.kaldi import get_mel_banks
from torchaudio.transforms import Resample

from illusions.media.sound import resample

RATE = 16_000
CLIPS, CLIP_SAMPLES = 3, 2 * RATE
BINS, FRAMES = 128, 204
WINDOW, HOP, FFT = 400, 160, 512
PREEMPHASIS = 0.97
MEL_MEAN, MEL_STD = -4.268, 9.138


def mel_clips(samples: Tensor, rate: int) -> Tensor:
    """(B, N) samples to (B, 3, 128, 204): the first, middle and last two seconds as scaled log filter banks."""
    # Upstream's resampler builds a table that grows with rate / gcd(rate, 16000), so odd rates are evened out first.
    even_rate = 25 * round(rate / 25)
    to_rate, window, filters = _constants(even_rate, samples.device)
    samples = to_rate(resample(samples, rate, even_rate))
    spare = max(0, samples.shape[-1] - CLIP_SAMPLES)
    starts = [spare * clip // (CLIPS - 1) for clip in range(CLIPS)]
    frames = torch.stack([samples[:, start : start + CLIP_SAMPLES] for start in starts], dim=1).unfold(-1, WINDOW, HOP)
    frames = frames - frames.mean(dim=-1, keepdim=True)
    frames = frames - PREEMPHASIS * torch.cat([frames[..., :1], frames[..., :-1]], dim=-1)
    power = torch.fft.rfft(frames * window, n=FFT).abs().square()[..., :-1]
    clips = (filters @ power.mT).clamp(min=torch.finfo(torch.float32).eps).log()
    return (pad(clips, (0, FRAMES - clips.shape[-1])) - MEL_MEAN) / MEL_STD


@lru_cache(maxsize=4)
def _constants(rate: int, device: torch.device) -> tuple[Resample, Tensor, Tensor]:
    filters, _ = get_mel_banks(
        BINS, FFT, RATE, low_freq=20, high_freq=0, vtln_low=100, vtln_high=-500, vtln_warp_factor=1
    )
    to_rate = Resample(rate, RATE, dtype=torch.float32).to(device)
    return to_rate, torch.hann_window(WINDOW, periodic=False, device=device), filters.to(device)
