"""Named vectors to search. Zero-shot labeling and retrieval are both a nearest-neighbor search of one."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media
from illusions.paths import cache_folder, write_whole
from illusions.spaces.space import Space

OWN_VECTORS = "own-vectors"


@dataclass(frozen=True)
class Match:
    name: str
    cosine: float


@dataclass(frozen=True, eq=False)
class Bank:
    names: tuple[str, ...]
    vectors: Tensor

    def __add__(self, other: "Bank") -> "Bank":
        return Bank(self.names + other.names, torch.cat([self.vectors, other.vectors]))

    def without(self, names: set[str]) -> "Bank":
        kept = [index for index, name in enumerate(self.names) if name not in names]
        return Bank(tuple(self.names[index] for index in kept), self.vectors[kept])

    def nearest(self, vector: Tensor, count: int = 5) -> list[Match]:
        cosines, indices = cosines_to(self.vectors, vector).topk(min(count, len(self.names)))
        return [
            Match(self.names[index], cosine) for index, cosine in zip(indices.tolist(), cosines.tolist(), strict=True)
        ]


def cosines_to(vectors: Tensor, vector: Tensor) -> Tensor:
    if vector.shape != vectors.shape[1:]:
        raise InputError(f"This space's vectors have shape ({vectors.shape[1]},), not {tuple(vector.shape)}.")
    return vectors @ vector.cpu()


@lru_cache(maxsize=16)
def text_vectors(space: Space, texts: tuple[str, ...], own: bool = False) -> Tensor:
    return cached_vectors(space, texts, own)


def cached_vectors(space: Space, items: Sequence[Media | str], own: bool = False) -> Tensor:
    """`space.embed(items)`, kept on disk under a hash of their content and of the model's revision.

    Those of a user's `own` items are kept apart, so that a server can let them expire.
    """
    if space.revision is None:
        return space.embed(items)
    contents = [item if isinstance(item, str) else item.fingerprint for item in items]
    key = hashlib.sha256(json.dumps([space.info.name, space.revision, contents]).encode()).hexdigest()
    path = cache_folder(OWN_VECTORS if own else "vectors") / f"{key}.safetensors"
    if not path.exists():
        write_whole(path, save({"vectors": space.embed(items)}))
    return load_file(path)["vectors"]


def expire_own_vectors(seconds: float) -> None:
    for path in cache_folder(OWN_VECTORS).glob("*.safetensors"):
        if path.stat().st_mtime < time.time() - seconds:
            path.unlink()
