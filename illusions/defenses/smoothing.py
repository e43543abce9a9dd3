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


@torch.no_grad()
def certify_label(
    space: Space,
    media: Media,
    names: tuple[str, ...],
    vectors: Tensor,
    sigma: float | None,
    draws: int,
    seed: int,
    checkpoint: Callable[[], None] = lambda: None,
) -> Certificate:
    """`checkpoint` is called before each batch, and may raise Stopped."""
    if sigma is None:
        sigma = SOUND_SIGMA if media.modality == "sound" else DEFENSES["smoothing"].default / 255
    if not (0 < sigma <= 1 and draws >= 1):
        raise InputError("Sigma is a fraction of full scale, above 0 and at most 1, and draws must be at least 1.")
    # The proof holds for any classifier, so the quick one will do.
    encode, random = space.encoder(media, fast=True), np.random.default_rng(seed)

    def votes(count: int) -> Tensor:
        labels = []
        for batch in media.values.expand(count, *media.values.shape).split(BATCH):
            checkpoint()
            labels.append((encode(add_noise(batch, sigma, random)) @ vectors.T).argmax(dim=1))
        return torch.cat(labels).bincount(minlength=len(names))

    # Separate draws, because choosing the favorite from those that are counted would flatter it.
    favorite = int(votes(CHOOSING_DRAWS).argmax())
    radius = certified_radius(int(votes(draws)[favorite]), draws, sigma)
    return Certificate(names[favorite] if radius else None, radius, sigma)
