"""The set of inputs that an attack may choose from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media


@dataclass(frozen=True)
class Ball:
    """{ x : |x - center| <= radius everywhere, and x is a valid input }, an L-infinity ball cut to range."""

    center: Tensor
    radius: float
    low: Tensor
    high: Tensor
    levels: int | None = None  # A file can hold only multiples of 1 / levels.

    @classmethod
    def around(cls, source: Media, epsilon: float, device: str = "cpu") -> Self:
        """The radius is cut to whole levels of the file, so that rounding a point never takes it outside."""
        whole_levels = math.floor(epsilon * source.levels + 1e-6)  # 8 / 255 * 255 may fall a hair short of 8.
        if epsilon > 0 and whole_levels == 0:
            raise InputError(
                f"Epsilon {epsilon:.3g} would vanish when the file is saved: a {source.suffix} file moves in steps of "
                f"1/{source.levels}, so epsilon must be at least that."
            )
        center, radius = source.values.to(device), whole_levels / source.levels
        return cls(center, radius, source.quantize(center - radius), source.quantize(center + radius), source.levels)

    @classmethod
    def stack(cls, balls: "Sequence[Ball]") -> Self:
        """Several around one source, for a batch."""
        center, low, high = (torch.stack([getattr(ball, name) for ball in balls]) for name in ("center", "low", "high"))
        return cls(center, max(ball.radius for ball in balls), low, high, balls[0].levels)

    def project(self, values: Tensor) -> Tensor:
        """The nearest point inside."""
        return values.clamp(self.low, self.high)

    def round(self, values: Tensor) -> Tensor:
        """The nearest point that the file can hold."""
        return values.mul(self.levels).round_().div_(self.levels) if self.levels else values.clone()
