"""Sounds: mono samples in [-1, 1] at their own rate."""

import wave
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

import av
import numpy as np
import torch
from av.container import InputContainer
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media

# FFmpeg also opens playlists, which name other files and URLs.
DEMUXERS = "wav,w64,flac,mp3,ogg,aiff,mov,aac,matroska,caf"
WINDOW_SECONDS = 10
SHORTEST_SECONDS = 0.2
SILENCE_SEARCH_SECONDS = 60
RATES = range(1_000, 384_001)
MOST_CHANNELS = 16
OPUS_RATE = 48_000
AUDIBLE = 1e-3  # -60 dB: where a long recording is taken to begin.
SILENT = 1e-4  # Three 16-bit steps: dither and nothing else.


@dataclass(frozen=True, eq=False)
class Sound(Media):
    rate: int

    modality = "sound"
    noun = "sound"
    suffix = ".wav"
    mime_type = "audio/wav"
    levels = 32768
    limits = (-1.0, 32767 / 32768)

    @property
    def seconds(self) -> float:
        return len(self.values) / self.rate

    def _encode(self) -> bytes:
        file = BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, self.rate, 0, "NONE", ""))
            writer.writeframes(self.quantize(self.values).mul(self.levels).short().numpy().tobytes())
        return file.getvalue()


def resample(samples: Tensor, rate: float, new_rate: float) -> Tensor:
    """Differentiable, by the Fourier transform: a polyphase filter needs gigabytes for rates like 44,101 Hz."""
    if rate == new_rate:
        return samples
    length = round(samples.shape[-1] * new_rate / rate)
    return torch.fft.irfft(torch.fft.rfft(samples, norm="forward"), n=length, norm="forward")


def open_audio(data: bytes) -> InputContainer:
    return av.open(BytesIO(data), "r", container_options={"format_whitelist": DEMUXERS})


def decoded_blocks(container: InputContainer) -> Iterator[tuple[np.ndarray, int]]:
    """Yields float (samples, channels) blocks and their rate, decoding only as far as the caller reads."""
    to_float = av.AudioResampler(format="flt")
    for frame in container.decode(audio=0):
        for block in to_float.resample(frame):
            yield block.to_ndarray().reshape(block.samples, -1), block.rate


def decode_sound(container: InputContainer, may_be_silent: bool = False) -> Sound:
    """The whole sound if it is short, or else ten seconds from where it becomes audible."""
    if not container.streams.audio:
        raise InputError("The file has no sound track.")
    channels, rate, start, is_cut = _window(container)
    if len(channels) < SHORTEST_SECONDS * rate:
        raise InputError(
            f"The sound is too short: {1000 * len(channels) / rate:.0f} ms, of {SHORTEST_SECONDS} s needed."
        )
    if not np.isfinite(channels).all():
        raise InputError("The sound is damaged: some of its samples are not numbers.")
    samples = _mix_down(torch.from_numpy(channels))
    if samples.max() - samples.min() < 2 * SILENT and not may_be_silent:
        raise InputError(f"The sound is silent{' at least for its first minute' if is_cut else ''}.")
    samples = samples / samples.abs().max().clamp(min=1)  # Float and lossy files may pass full scale.

    whole = f" of {container.duration / av.time_base:.0f} s" if container.duration else ""
    note = f"Using {start / rate:.1f} s to {(start + len(samples)) / rate:.1f} s{whole}." if is_cut else ""
    return Sound(Sound.quantize(samples), rate, note=note)


def _window(container: InputContainer) -> tuple[np.ndarray, int, int, bool]:
    """Returns the window's samples, their rate, where it starts, and whether anything was left out."""
    blocks: deque[np.ndarray] = deque()
    length, dropped, onset = 0, 0, None
    for block, rate in decoded_blocks(container):
        if rate not in RATES:
            raise InputError(f"The sample rate, {rate:,} Hz, is outside {RATES[0]:,} to {RATES[-1]:,} Hz.")
        if block.shape[1] > MOST_CHANNELS:
            raise InputError(f"The sound has {block.shape[1]} channels; the limit is {MOST_CHANNELS}.")
        if onset is None and (audible := np.flatnonzero(np.abs(block).max(axis=1) > AUDIBLE)).size:
            onset = length + int(audible[0])
        blocks.append(block)
        length += len(block)
        while onset is None and length - dropped - len(blocks[0]) >= WINDOW_SECONDS * rate:
            dropped += len(blocks.popleft())  # A minute of silence compresses to nothing, and decodes to gigabytes.
        if length > (SILENCE_SEARCH_SECONDS * rate if onset is None else onset + WINDOW_SECONDS * rate):
            break
    if not blocks:
        raise InputError("The sound has no samples: the file is empty or cut short.")
    window = WINDOW_SECONDS * rate
    start = max(0, min(onset or 0, length - window))
    return np.concatenate(blocks)[start - dropped :][:window], rate, start, length > window


def _mix_down(channels: Tensor) -> Tensor:
    """The mean of the channels that carry sound, so that a dead one does not halve the level."""
    loudness = channels.std(dim=0)
    mix = channels[:, loudness >= 0.01 * loudness.max()].mean(dim=1)
    cancels = mix.std() < 0.1 * loudness.max()  # One channel wired backward.
    return channels[:, loudness.argmax()] if cancels else mix


def opus_file(samples: Tensor, kilobits: float) -> bytes:
    """Ogg Opus, from samples at OPUS_RATE."""
    file = BytesIO()
    with av.open(file, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=OPUS_RATE, layout="mono", bit_rate=round(kilobits * 1000))
        frame = av.AudioFrame.from_ndarray(samples[None].contiguous().numpy(), format="flt", layout="mono")
        frame.sample_rate = OPUS_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
