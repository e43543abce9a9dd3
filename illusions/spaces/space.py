"""An encoder is a differentiable function from media, in its own units, to a unit vector."""

import copy
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from threading import Lock
from typing import Any, ClassVar
from weakref import WeakSet

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.sound import Sound
from illusions.media.text import clean_text
from illusions.spaces.hardware import best_device, fast_dtype
from illusions.spaces.info import SpaceInfo

Encoder = Callable[[Tensor], Tensor]
"""Takes pixels (B, C, H, W) or samples (B, N); gives float32 unit vectors (B, D) on the input's device."""

TEXT_BATCH = 128


@dataclass(eq=False)
class Tower:
    """One modality's way into a space.

    `prepare` takes `(texts)`, `(pixels)` or `(samples, rate)` and tokenizes, resizes or makes a spectrogram, always
    in float32. `network` maps its result to vectors, and may be run in reduced precision. It is
    `recordable` if it launches the same GPU work for every input of one shape and never waits for the host.
    """

    prepare: Callable[..., Tensor]
    network: nn.Module
    recordable: bool = False

    def __post_init__(self) -> None:
        self.device = best_device()
        self.network.eval().requires_grad_(False).to(self.device)

    @cached_property
    def _fast_network(self) -> nn.Module:
        # A second copy, because autocast would convert every weight again at every step.
        dtype = fast_dtype(self.device)
        if dtype == torch.float32:
            return self.network
        converted = {
            id(weight): nn.Parameter(weight.to(dtype), requires_grad=False) for weight in self.network.parameters()
        }
        return copy.deepcopy(self.network, memo=converted).to(dtype)

    @property
    def weight_bytes(self) -> int:
        networks = {self.network, vars(self).get("_fast_network", self.network)}
        return sum(weight.nbytes for network in networks for weight in network.parameters())

    def run(self, prepared: Tensor, *, fast: bool = False) -> Tensor:
        """The network's float32 output, not yet of unit length."""
        prepared = prepared.to(self.device)
        if fast:
            return self._fast_network(prepared.to(fast_dtype(self.device))).float()
        return self.network(prepared)

    def replayer(self) -> Callable[[Tensor], Tensor]:
        """The fast `run` for one descent: inputs of one shape, each differentiated before the next is given.

        Launching a network's kernels one by one takes longer than a GPU needs to run them, so the first call records
        them as a CUDA graph.
        """
        run = partial(self.run, fast=True)
        if not (self.recordable and self.device.type == "cuda"):
            return run
        recorded: Any = None

        def replay(prepared: Tensor) -> Tensor:
            nonlocal recorded
            if recorded is None:
                example = prepared.detach().clone().requires_grad_()
                recorded = torch.cuda.make_graphed_callables(run, (example,), num_warmup_iters=1)
            return recorded(prepared)

        return replay


Loader = Callable[[], Tower | dict[str, Tower]]
"""Gives one modality's tower, or by modality all those that come out of the same file."""


class Space:
    """Towers that share one embedding. Each is loaded when it is first needed."""

    alive: ClassVar["WeakSet[Space]"] = WeakSet()

    def __init__(self, info: SpaceInfo, towers: Mapping[str, Loader], revision: str | None = None) -> None:
        """`revision` must change whenever the model does. Without one, nothing is cached on disk."""
        self.info = info
        self.revision = revision
        self.device = best_device()
        self._loaders = towers
        self._towers: dict[str, Tower] = {}
        self._loading = Lock()
        self.last_used = 0.0
        self.alive.add(self)

    def require(self, modality: str) -> None:
        if modality not in self.info.modalities:
            raise InputError(f"{self.info.title} takes {', '.join(self.info.modalities)}; it has no {modality} tower.")

    def tower(self, modality: str) -> Tower:
        self.require(modality)
        with self._loading:
            if modality not in self._towers:
                loaded = self._loaders[modality]()
                self._towers |= {modality: loaded} if isinstance(loaded, Tower) else loaded
            self.last_used = time.monotonic()
            return self._towers[modality]

    @property
    def loaded_bytes(self) -> int:
        return sum(tower.weight_bytes for tower in self._towers.values())

    def unload(self) -> None:
        """The towers come back when they are next needed."""
        with self._loading:
            self._towers = {}

    def encoder(self, like: Media, *, fast: bool = False, replay: bool = False) -> Encoder:
        """The encoder for media of this kind and rate.

        `fast` allows reduced precision: for search, not for scores. `replay` adds what `Tower.replayer` allows.
        """
        tower = self.tower(like.modality)
        run = tower.replayer() if fast and replay else partial(tower.run, fast=fast)
        rate = (like.rate,) if isinstance(like, Sound) else ()

        def encode(values: Tensor) -> Tensor:
            prepared = tower.prepare(values.to(self.device), *rate)
            return normalize(run(prepared), dim=-1).to(values.device)

        return encode

    @torch.no_grad()
    def embed(self, items: Sequence[Media | str]) -> Tensor:
        """Unit vectors (len(items), D) at full precision, on the CPU."""
        if isinstance(items, str | Media) or not len(items):
            raise InputError("embed takes a list with at least one picture, sound or text.")
        texts = self._embed_texts([item for item in items if isinstance(item, str)])
        return torch.stack(
            [texts[item] if isinstance(item, str) else self.encoder(item)(item.values[None])[0] for item in items]
        )

    def _embed_texts(self, texts: list[str]) -> dict[str, Tensor]:
        vectors: dict[str, Tensor] = {}
        by_length = sorted(dict.fromkeys(texts), key=len)  # Like lengths need little padding.
        for start in range(0, len(by_length), TEXT_BATCH):
            batch, tower = by_length[start : start + TEXT_BATCH], self.tower("text")
            outputs = tower.run(tower.prepare([clean_text(text) for text in batch]))
            vectors.update(zip(batch, normalize(outputs, dim=-1).cpu(), strict=True))
        return vectors
