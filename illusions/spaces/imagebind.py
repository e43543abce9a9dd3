"""ImageBind: Meta's checkpoint, loaded into open_clip's two towers and a small one for sound and heat."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from open_clip.tokenizer import SimpleTokenizer
from open_clip.transformer import TextTransformer, VisionTransformer
from torch import Tensor, nn
from torch.nn.functional import normalize

from illusions.spaces.clip_inputs import fit_picture, prepare_picture, text_preparer
from illusions.spaces.hub import HubFile, Mirrored, WebFile
from illusions.spaces.imagebind_sound import BINS, FRAMES, mel_clips
from illusions.spaces.info import SpaceInfo
from illusions.spaces.space import Space, Tower
from illusions.spaces.weights import Weights, fill, read_tensors, require_exact

_SHA256 = "d6f6c22bedcc90708448d5d2fbb7b2db9c73f505dc89bd0b2e09b23af1b62157"
# Meta's link is reported to refuse downloads at times.
CHECKPOINT = Mirrored(
    WebFile("https://dl.fbaipublicfiles.com/imagebind/imagebind_huge.pth", _SHA256),
    HubFile(
        "PKU-Alignment/AnyRewardModel",
        "40c7e2ade237848a194b2b77517da024c4ec8532",
        "imagebind/imagebind_huge.pth",
        _SHA256,
    ),
)


class Size(NamedTuple):
    width: int
    layers: int
    heads: int


SIZES = {
    "vision": Size(1280, 32, 16),
    "text": Size(1024, 24, 16),
    "audio": Size(768, 12, 12),
    "thermal": Size(768, 12, 12),
}
WIDTH = 1024

_Norm = partial(nn.LayerNorm, eps=1e-6)

# From a tensor's name in the checkpoint, less its modality, to its name here. Applied in order.
_RENAMES = {
    r"preprocessors\.cls_token": "class_embedding",
    r"preprocessors\.(pos_embedding_helper\.)?pos_embed": "positional_embedding",
    r"preprocessors\.rgbt_stem\.proj(\.1)?": "conv1",
    r"preprocessors\.rgbt_stem\.norm_layer": "ln_patches",
    r"preprocessors\.token_embedding": "token_embedding",
    r"trunks\.pre_transformer_layer\.0": "ln_pre",
    r"trunks\.blocks": "transformer.resblocks",
    r"\.norm_": ".ln_",
    r"\.fc1\.": ".c_fc.",
    r"\.fc2\.": ".c_proj.",
    r"heads\.0": "ln_post",
    r"heads\.2\.weight": "proj",
    r"heads\.proj\.0": "ln_final",
    r"heads\.proj\.1\.weight": "text_projection",
}
_KEY = re.compile(r"modality_(\w+)\.(vision|text|audio|thermal|depth|imu)\.(.+)")


def load(info: SpaceInfo, checkpoint: str | None = None) -> Space:
    weights = Weights(info.name, CHECKPOINT, checkpoint)

    def tower(name: str, build: Callable[[dict[str, Tensor], Size], Tower]) -> Tower:
        with weights.loading() as path:
            return build(_tensors_of(name, read_tensors(path)), SIZES[name])

    towers = {
        "image": partial(tower, "vision", _picture_tower),
        "text": partial(tower, "text", _text_tower),
        "sound": partial(tower, "audio", _sound_tower),
        "thermal": partial(tower, "thermal", _thermal_tower),
    }
    return Space(info, towers, weights.revision)


def _tensors_of(modality: str, checkpoint: dict[str, Tensor]) -> dict[str, Tensor]:
    """One tower's tensors, with the names and shapes that open_clip uses."""
    require_exact((), [key for key in checkpoint if not _KEY.fullmatch(key)])
    tensors = {}
    for key, tensor in checkpoint.items():
        part, owner, rest = _KEY.findall(key)[0]
        if owner != modality or rest == "1.log_logit_scale":  # The scale changes a vector's length only.
            continue
        name = f"{part}.{rest}"
        for old, new in _RENAMES.items():
            name = re.sub(old, new, name)
        if name in ("class_embedding", "positional_embedding"):
            tensor = tensor.squeeze()
        elif name in ("proj", "text_projection"):
            tensor = tensor.T
        elif tensor.ndim == 5:  # A video kernel, to which a picture is two equal frames.
            tensor = tensor.sum(dim=2)
        tensors[name] = tensor
    return tensors


def _picture_tower(tensors: dict[str, Tensor], size: Size) -> Tower:
    with torch.device("meta"):
        network = VisionTransformer(224, 14, *size, mlp_ratio=4, output_dim=WIDTH, norm_layer=_Norm)
    return Tower(prepare_picture, fill(network, tensors), recordable=True)


def _text_tower(tensors: dict[str, Tensor], size: Size) -> Tower:
    with torch.device("meta"):
        network = TextTransformer(**size._asdict(), output_dim=WIDTH, norm_layer=_Norm)
    network.attn_mask = tensors.pop("preprocessors.mask")
    return Tower(text_preparer(SimpleTokenizer(), network), fill(network, tensors))


def _sound_tower(tensors: dict[str, Tensor], size: Size) -> Tower:
    with torch.device("meta"):
        network = _OneChannelTransformer(size, (BINS, FRAMES), stride=10)
    return Tower(mel_clips, fill(network, tensors), recordable=True)


def _thermal_tower(tensors: dict[str, Tensor], size: Size) -> Tower:
    with torch.device("meta"):
        network = _OneChannelTransformer(size, (224, 224), stride=16)
    # Gray in [0, 1], as the paper's code and PandaGPT give it.
    return Tower(fit_picture, fill(network, tensors), recordable=True)


class _Block(nn.Module):
    """open_clip's block, except that attention has one learned extra key and value."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.ln_1, self.ln_2 = _Norm(width), _Norm(width)
        self.attn = nn.MultiheadAttention(width, heads, add_bias_kv=True)
        self.mlp = nn.ModuleDict({"c_fc": nn.Linear(width, 4 * width), "c_proj": nn.Linear(4 * width, width)})

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.ln_1(tokens)
        tokens = tokens + self.attn(normed, normed, normed, need_weights=False)[0]
        return tokens + self.mlp["c_proj"](nn.functional.gelu(self.mlp["c_fc"](self.ln_2(tokens))))


class _OneChannelTransformer(nn.Module):
    """Embeds each of (B, views, H, W) on its own and averages the unit vectors. A thermal picture is one view."""

    def __init__(self, size: Size, shape: tuple[int, int], stride: int) -> None:
        super().__init__()
        rows, columns = ((side - 16) // stride + 1 for side in shape)
        self.conv1 = nn.Conv2d(1, size.width, 16, stride, bias=False)
        self.ln_patches = nn.LayerNorm(size.width)
        self.class_embedding = nn.Parameter(torch.empty(size.width))
        self.positional_embedding = nn.Parameter(torch.empty(1 + rows * columns, size.width))
        blocks = nn.Sequential(*(_Block(size.width, size.heads) for _ in range(size.layers)))
        self.transformer = nn.ModuleDict({"resblocks": blocks})
        self.ln_post = _Norm(size.width)
        self.proj = nn.Parameter(torch.empty(size.width, WIDTH))

    def forward(self, views: Tensor) -> Tensor:
        patches = self.ln_patches(self.conv1(views.flatten(0, 1)[:, None]).flatten(2).mT)
        tokens = torch.cat([self.class_embedding.expand(len(patches), 1, -1), patches], dim=1)
        # Token by token in memory: given a transposed batch, frozen attention copies its weights for every token.
        tokens = self.transformer["resblocks"]((tokens + self.positional_embedding).transpose(0, 1).contiguous())
        vectors = normalize(self.ln_post(tokens[0]) @ self.proj, dim=-1)
        return vectors.unflatten(0, views.shape[:2]).mean(dim=1)
