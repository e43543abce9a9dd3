"""LAION's CLAP through transformers, with a differentiable twin of its feature extractor."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from transformers import AutoTokenizer, ClapFeatureExtractor, ClapModel

from illusions.media.sound import resample
from illusions.spaces.hub import HubModel
from illusions.spaces.info import SpaceInfo
from illusions.spaces.space import Space, Tower
from illusions.spaces.weights import Weights, load_pretrained, require_memory, size_on_disk

CLAP = HubModel(
    "laion/clap-htsat-unfused",
    "8fa0f1c6d0433df6e97c127f64b2a1d6c0dcda8a",
    ("config.json", "preprocessor_config.json", "tokenizer.json", "tokenizer_config.json", "pytorch_model.bin"),
)


def load(info: SpaceInfo, checkpoint: str | None = None) -> Space:
    weights = Weights(info.name, CLAP, checkpoint)

    def towers() -> dict[str, Tower]:
        with weights.loading() as folder:
            require_memory(2 * size_on_disk(folder))
            model = load_pretrained(ClapModel, folder, dtype=torch.float32)
            if model.config.audio_config.enable_fusion:
                raise ValueError("a fused CLAP model takes other features")
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            extractor = ClapFeatureExtractor.from_pretrained(folder)

            def tokenize(texts: list[str]) -> Tensor:
                return tokenizer(texts, padding=True, truncation=True, max_length=512, return_tensors="pt").input_ids

            return {
                "sound": Tower(partial(_log_mel, extractor=extractor), _Sounds(model)),
                "text": Tower(tokenize, _Texts(model)),
            }

    return Space(info, dict.fromkeys(info.modalities, towers), weights.revision)


def _log_mel(samples: Tensor, rate: int, extractor: ClapFeatureExtractor) -> Tensor:
    """(B, N) samples to (B, 1, 1001, 64) in decibels. A short sound repeats as often as fits into ten seconds."""
    length, size = extractor.nb_max_samples, extractor.fft_window_size
    samples = resample(samples, rate, extractor.sampling_rate)[:, :length]
    samples = samples.repeat(1, length // samples.shape[1])
    samples = pad(samples, (0, length - samples.shape[1]))
    window = torch.hann_window(size, device=samples.device)
    spectrum = torch.stft(samples, size, extractor.hop_length, window=window, return_complex=True)
    power = spectrum.real.square() + spectrum.imag.square()
    mel = power.mT @ torch.from_numpy(extractor.mel_filters_slaney).float().to(power.device)
    return 10 * mel.clamp(min=1e-10).log10()[:, None]


class _Sounds(nn.Module):
    def __init__(self, model: ClapModel) -> None:
        super().__init__()
        self.encoder, self.projection = model.audio_model, model.audio_projection

    def forward(self, mel: Tensor) -> Tensor:
        return self.projection(self.encoder(mel).pooler_output)


class _Texts(nn.Module):
    def __init__(self, model: ClapModel) -> None:
        super().__init__()
        self.encoder, self.projection = model.text_model, model.text_projection

    def forward(self, ids: Tensor) -> Tensor:
        return self.projection(self.encoder(ids, attention_mask=ids != self.encoder.config.pad_token_id).pooler_output)
