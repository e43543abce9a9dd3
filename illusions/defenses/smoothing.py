"""Randomized smoothing (Cohen, Rosenfeld and Kolter, 2019): a label that provably holds within a radius."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import beta, norm
from torch import Tensor

from illusions.defenses.catalog import DEFENSES
from illusions.defenses.picture_views import add_noise
from illusions.errors import InputError
from illusions.media.base import Media
from illusions.spaces.space import Space

CHOOSING_DRAWS = 16
COUNTING_DRAWS = 96
RISK = 0.001
BATCH = 8
SOUND_SIGMA = 0.01


@dataclass(frozen=True)
class Certificate:
    """Unless a 1-in-1,000 accident has happened, every input within `radius` (L2) gets the same majority label."""

    label: str | None  # None: it abstains.
    radius: float
    sigma: float

    def describe(self) -> str:
        return "abstains" if self.label is None else f"“{self.label}” within L2 radius {self.radius:.3g}"


def certified_radius(votes: int, draws: int, sigma: float) -> float:
    """Sigma times the normal quantile of a Clopper-Pearson lower bound on the share; 0 if it may be a minority."""
    share = beta.ppf(RISK, votes, draws - votes + 1) if votes else 0
    return sigma * float(norm.ppf(share)) if share > 0.5 else 0.0


@dataclass(frozen=True, eq=False)
class Electorate:
    """The vectors of an input's noisy copies. They can vote on any labels."""

    choosing: Tensor
    counting: Tensor  # Separate draws, because choosing the favorite from those that are counted would flatter it.
    sigma: float

    def certify(self, names: tuple[str, ...], vectors: Tensor) -> Certificate:
        choosing, counting = ((draws @ vectors.T).argmax(dim=1) for draws in (self.choosing, self.counting))
        favorite = int(choosing.bincount().argmax())
        radius = certified_radius(int((counting == favorite).sum()), len(counting), self.sigma)
        return Certificate(names[favorite] if radius else None, radius, self.sigma)


@torch.no_grad()
def draw_electorate(
    space: Space,
    media: Media,
    sigma: float | None,
    draws: int,
    seed: int,
    checkpoint: Callable[[], None] = lambda: None,
) -> Electorate:
    """`checkpoint` is called before each batch, and may raise Stopped."""
    if sigma is None:
        sigma = SOUND_SIGMA if media.modality == "sound" else DEFENSES["smoothing"].default / 255
    if not (0 < sigma <= 1 and draws >= 1):
        raise InputError("Sigma is a fraction of full scale, above 0 and at most 1, and draws must be at least 1.")
    # The proof holds for any classifier, so the quick one will do.
    encode, random = space.encoder(media, fast=True), np.random.default_rng(seed)

    def noisy_vectors(count: int) -> Tensor:
        vectors = []
        for batch in media.values.expand(count, *media.values.shape).split(BATCH):
            checkpoint()
            vectors.append(encode(add_noise(batch, sigma, random)))
        return torch.cat(vectors)

    return Electorate(noisy_vectors(CHOOSING_DRAWS), noisy_vectors(draws), sigma)
