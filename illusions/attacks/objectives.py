"""What an attack tries to lower."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

from torch import Tensor

from illusions.attacks.gradient import Objective
from illusions.spaces.space import Encoder

SHARPNESS = 10
BACKLOG_KEPT, BACKLOG_WEIGHT = 0.8, 0.5


def align(encoder: Encoder, goal: Tensor, *, logarithm: bool = True, batch: bool = False) -> Objective:
    """Equation 3, 1 - cos(encoder(x), goal). Inside a logarithm it has the same optimum, but no flattening near it.

    The losses of a `batch` add up, so that each of its inputs gets the gradient that it would get alone.
    """

    def objective(candidate: Tensor) -> tuple[Tensor, Tensor]:
        vector = encoder(candidate) if batch else encoder(candidate[None])[0]
        distance = 1 - vector @ goal
        return ((distance + 0.001).log() if logarithm else distance).sum(), vector

    return objective


def insistent(objective: Objective) -> Objective:
    """The same loss, but its gradient pulls harder in the directions in which the vector has kept falling short.

    The easy directions are soon reached, and without this the steps are spent swinging back and forth in them.
    """
    backlog: Tensor | float = 0.0

    def with_backlog(vector: Tensor, pull: Tensor) -> Tensor:
        nonlocal backlog
        sideways = pull - vector * (pull * vector).sum(dim=-1, keepdim=True)  # A unit vector can only turn.
        backlog = BACKLOG_KEPT * backlog + sideways
        return pull + BACKLOG_WEIGHT * backlog

    def pulled(candidate: Tensor) -> tuple[Tensor, Tensor]:
        loss, vector = objective(candidate)
        vector.register_hook(partial(with_backlog, vector.detach()))
        return loss, vector

    return pulled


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
