"""Files of tensors that a user may have fitted and kept, so each carries a format version."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from illusions.errors import ModelError
from illusions.paths import write_whole

FORMAT = "1"


def save_fitted(path: Path, tensors: Mapping[str, Tensor], **facts: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
    write_whole(path, save(packed, {"format": FORMAT, **facts}))


def load_fitted(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            facts, names = file.metadata() or {}, file.keys()
            if facts.get("format") != FORMAT:
                raise ModelError(f"{path} is from a newer release. Upgrade, or fit it again.")
            return {name: file.get_tensor(name) for name in names}, facts
    except SafetensorError as error:
        raise ModelError(f"{path} is damaged. Fit it again.") from error


def to_eight_bits(name: str, tensor: Tensor, row: int | tuple[int, ...] = -1) -> dict[str, Tensor]:
    """Whole numbers, and under `name.scale` a factor for each row."""
    scale = tensor.abs().amax(dim=row, keepdim=True).clamp(min=1e-8) / 127
    return {name: (tensor / scale).round().to(torch.int8), f"{name}.scale": scale}


def from_eight_bits(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * tensors[f"{name}.scale"] if tensor.dtype == torch.int8 else tensor
        for name, tensor in tensors.items()
        if not name.endswith(".scale")
    }
