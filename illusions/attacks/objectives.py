"""What an attack tries to lower."""

from collections.abc import Sequence
from itertools import cycle

from torch import Tensor

from illusions.attacks.gradient import Objective
from illusions.spaces.space import Encoder

SHARPNESS = 10


def align(encoder: Encoder, goal: Tensor, *, logarithm: bool = True, batch: bool = False) -> Objective:
    """Equation 3, 1 - cos(encoder(x), goal). Inside a logarithm it has the same optimum, but no flattening near it.

    The losses of a `batch` add up, so that each of its inputs gets the gradient that it would get alone.
    """

    def objective(candidate: Tensor) -> tuple[Tensor, Tensor]:
        vector = encoder(candidate) if batch else encoder(candidate[None])[0]
        distance = 1 - vector @ goal
        return ((distance + 0.001).log() if logarithm else distance).sum(), vector

    return objective


def in_turn(objectives: Sequence[Objective]) -> Objective:
    """Equation 4's sum over several encoders, taken one term a step as in the paper."""
    turns = cycle(objectives)
    return lambda candidate: next(turns)(candidate)


def contrast(encoder: Encoder, goal: Tensor, labels: Tensor) -> Objective:
    """Equation 5: toward the target and away from every label. The paper prints a minus; its code has this plus."""

    def objective(candidate: Tensor) -> tuple[Tensor, Tensor]:
        vector = encoder(candidate[None])[0]
        return -SHARPNESS * vector @ goal + (SHARPNESS * labels @ vector).logsumexp(dim=0), vector

    return objective
