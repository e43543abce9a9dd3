"""Pocket and its siblings: frozen pretrained towers, bound to one text anchor by small fitted heads."""

from functools import cache, partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoTokenizer, BertModel

from illusions.errors import InputError
from illusions.paths import ASSETS
from illusions.spaces.fitted import from_eight_bits
from illusions.spaces.hub import HubModel
from illusions.spaces.info import SpaceInfo
from illusions.spaces.picture_backbones import picture_backbone
from illusions.spaces.sound_backbones import sound_backbone
from illusions.spaces.space import Space, Tower

MINILM = HubModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
)
ANCHOR = ASSETS / "pocket" / "text.safetensors"
TUNED_LAYERS = "tuned.safetensors"  # Beside a head, they replace some of the backbone's own.
REVISION = "revision.txt"  # Names the fit. Training rewrites it.
WIDTH = 384


def load(info: SpaceInfo) -> Space:
    folder = ASSETS / info.name
    heads = {modality: folder / f"{modality}.safetensors" for modality in info.modalities if modality != "text"}

    def tower(modality: str) -> Tower:
        return with_head(backbone(info, modality), Head.load(heads[modality]))

    towers = {modality: partial(tower, modality) for modality in heads}
    return Space(info, {"text": _anchor, **towers}, revision=(folder / REVISION).read_text().strip())


def backbone(info: SpaceInfo, modality: str) -> Tower:
    tower = (sound_backbone if modality == "sound" else picture_backbone)(info.backbone(modality))
    for path in (ASSETS / info.name).glob(TUNED_LAYERS):
        tower.network.load_state_dict(tower.network.state_dict() | from_eight_bits(load_file(path)))
    return tower


def with_head(backbone: Tower, head: nn.Module) -> Tower:
    return Tower(backbone.prepare, nn.Sequential(backbone.network, head), recordable=True)


@cache
def _anchor() -> Tower:
    return text_tower(load_file(ANCHOR)["center"])


class Head(nn.Module):
    """Standardized features through a linear map, plus an optional residual MLP."""

    center: Tensor
    spread: Tensor

    def __init__(self, features: int, hidden: int = 0) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.linear = nn.Linear(features, WIDTH)
        self.mlp = (
            nn.Sequential(nn.Linear(features, hidden), nn.GELU(), nn.Dropout(0.3), nn.Linear(hidden, WIDTH))
            if hidden
            else None
        )

    @classmethod
    def load(cls, path: Path) -> "Head":
        weights = from_eight_bits(load_file(path))
        head = cls(len(weights["center"]), len(weights.get("mlp.0.bias", ())))
        head.load_state_dict(weights)
        return head

    def forward(self, features: Tensor) -> Tensor:
        features = (features - self.center) / self.spread
        return self.linear(features) + (self.mlp(features) if self.mlp else 0)


class _Sentences(nn.Module):
    """MiniLM's sentence vector, less the direction that all short labels share."""

    center: Tensor

    def __init__(self, bert: BertModel, center: Tensor) -> None:
        super().__init__()
        self.bert = bert
        self.register_buffer("center", center)

    def forward(self, ids: Tensor) -> Tensor:
        mask = ids != self.bert.config.pad_token_id
        tokens = self.bert(ids, attention_mask=mask).last_hidden_state
        return nn.functional.normalize((tokens * mask[..., None]).sum(dim=1), dim=-1) - self.center


def text_tower(center: Tensor) -> Tower:
    folder = MINILM.folder()
    tokenizer = AutoTokenizer.from_pretrained(folder)

    def tokenize(texts: list[str]) -> Tensor:
        ids = tokenizer(texts, padding=True, truncation=True, max_length=512, return_tensors="pt").input_ids
        for text, has_words in zip(
            texts, (~torch.isin(ids, torch.tensor(tokenizer.all_special_ids))).any(dim=1), strict=True
        ):
            if not has_words:  # All such texts would share one meaningless vector.
                raise InputError(f"Pocket reads English, and knows none of the characters in “{text[:40]}”.")
        return ids

    return Tower(tokenize, _Sentences(BertModel.from_pretrained(folder), center))
