import tracemalloc
from io import BytesIO

import av
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from illusions import InputError, Sound, read
from illusions.media.sound import resample

RATE = 48_000


def tone(seconds, rate=RATE):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)


def encoded(channels, format="wav", codec="pcm_s16le", rate=RATE):
    channels, file = np.atleast_2d(channels).astype(np.float32), BytesIO()
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
    with av.open(file, "w", format=format) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), format="flt", layout=layout)
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        *(("wav", codec) for codec in ("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_f64le", "pcm_mulaw")),
        ("flac", "flac"),
        ("mp3", "libmp3lame"),
        ("ogg", "libopus"),
        ("aiff", "pcm_s16be"),
        ("ipod", "aac"),
        ("webm", "libopus"),
    ],
)
def test_each_format_keeps_pitch_level_and_length(format, codec):
    sound = read(encoded([tone(1), tone(1)], format, codec))
    assert sound.seconds == pytest.approx(1, abs=0.05)
    assert float(sound.values.std()) == pytest.approx(0.5 / 2**0.5, rel=0.07)
    assert int(torch.fft.rfft(sound.values).abs().argmax()) / sound.seconds == pytest.approx(440, abs=2)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 0, 0), (1,) * 8])
def test_channels_mix_to_the_same_mono(gains):
    assert torch.equal(read(encoded(np.outer(gains, tone(0.5)))).values, read(encoded(tone(0.5))).values)


def test_a_long_sound_gives_ten_seconds_from_where_it_begins():
    sound = read(encoded(np.concatenate([np.zeros(12 * 8000), tone(20, 8000)]), rate=8000))
    assert sound.seconds == 10
    assert sound.note == "Using 12.0 s to 22.0 s of 32 s."
    assert torch.equal(read(sound.file_bytes).values, sound.values)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encoded(np.zeros(RATE)), "silent"),
        (encoded(np.full(RATE, 0.3)), "silent"),
        (encoded(tone(0.02)), "too short: 20 ms"),
        (encoded(tone(1))[:30], "damaged"),
        (encoded(tone(1), "ipod", "aac")[:2000], "damaged"),
        (encoded(np.append(tone(1), np.nan), codec="pcm_f32le"), "not numbers"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n", "neither"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_sound_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@given(st.integers(1000, 96_000), st.integers(0, 99))
def test_a_saved_sound_reads_back_exactly(rate, seed):
    sound = Sound(Sound.quantize(torch.randn(rate // 4, generator=torch.manual_seed(seed))), rate)
    again = read(sound.file_bytes)
    assert again.rate == rate
    assert torch.equal(again.values, sound.values)


@given(st.integers(2000, 96_000))
def test_resampling_keeps_a_tone_at_any_rate(rate):
    converted = resample(torch.from_numpy(tone(1, rate)), rate, 16_000)
    assert np.allclose(converted, tone(1, 16_000), atol=1e-6)


def test_a_long_silence_is_not_held_in_memory():
    file = encoded(np.concatenate([np.zeros(55 * RATE), tone(1)]), "flac", "flac")
    tracemalloc.start()
    sound, peak = read(file), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sound.note.startswith("Using 46.0 s to 56.0 s")
    assert peak < 55 * RATE * 4
