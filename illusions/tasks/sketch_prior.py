"""The first half of Sketch: from a vector to a plan of what to draw. A prior holds summaries, never pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from torch import Tensor
from torch.nn.functional import normalize

from illusions.spaces.fitted import from_eight_bits, load_fitted, save_fitted, to_eight_bits
from illusions.tasks.bank import cosines_to

GRID = 10
PARTS = 6
SHARPNESS = 30
UNCLEAR, DRAWING = -1, -2  # In place of an ImageNet class.
UNCLEAR_PENALTY = 0.06  # A photo that a classifier cannot make out gives a layout that nobody can.


@dataclass(frozen=True)
class Plan:
    gist: Tensor  # (384,): DINOv2's class token.
    patches: Tensor  # (1, 384, GRID, GRID): DINOv2's features, place by place.
    colors: Tensor  # (1, 3, GRID, GRID)
    category: int  # An ImageNet class to lean toward, if it is not negative.


@dataclass(frozen=True)
class Prior:
    """One row for each reference picture. A picture is summed up as a few parts: what, where and which color."""

    keys: Tensor  # (N, D), in the space that the prior serves.
    gists: Tensor  # (N, 384)
    parts: Tensor  # (N, PARTS, 384)
    places: Tensor  # (N, PARTS, GRID * GRID)
    colors: Tensor  # (N, PARTS, 3)
    categories: Tensor  # (N,)

    def plan(self, vector: Tensor) -> Plan:
        """The nearest reference gives the layout; its neighbors share in the gist."""
        weights = (
            SHARPNESS * (cosines_to(self.keys, vector) - UNCLEAR_PENALTY * (self.categories == UNCLEAR))
        ).softmax(dim=0)
        nearest = int(weights.argmax())
        patches, colors = (
            (table[nearest].T @ self.places[nearest]).view(1, -1, GRID, GRID) for table in (self.parts, self.colors)
        )
        return Plan(weights @ normalize(self.gists), patches, colors, int(self.categories[nearest]))

    def save(self, path: Path) -> None:
        tensors = {"categories": self.categories}
        for name in vars(self).keys() - tensors.keys():
            tensors |= to_eight_bits(name, getattr(self, name))
        save_fitted(path, tensors)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**from_eight_bits(load_fitted(path)[0]))
