"""Ways to turn a gradient into the next input."""

from dataclasses import dataclass

import torch
from torch import Tensor

from illusions.attacks.gradient import Step, Update

OVERSHOOT_KEPT = 0.7


@dataclass
class Signed:
    """The paper's step: every value moves by the same amount, against the sign of its gradient."""

    size: float
    decay_every: int = 300

    def __call__(self, values: Tensor, gradient: Tensor, step: Step) -> Tensor:
        return values - self.size * 0.9 ** (step.index // self.decay_every) * gradient.sign()


@dataclass
class Adam:
    """Follows the gradient where it has been steady and slows down where it keeps turning. The step fades to zero."""

    size: float | Tensor  # A tensor gives each input of a batch its own.
    steps: int
    momentum: float = 0.85
    memory: float = 0.95

    def __call__(self, values: Tensor, gradient: Tensor, step: Step) -> Tensor:
        index = step.index
        if index == 0:
            self._mean, self._square = torch.zeros_like(gradient), torch.zeros_like(gradient)
        self._mean.lerp_(gradient, 1 - self.momentum)
        self._square.mul_(self.memory).addcmul_(gradient, gradient, value=1 - self.memory)
        unbiased = (1 - self.memory ** (index + 1)) ** 0.5 / (1 - self.momentum ** (index + 1))
        size = self.size * (1 - index / self.steps) * unbiased
        return values.addcdiv(self._mean, self._square.sqrt().add_(1e-12).div_(size), value=-1)


def cautious(update: Update) -> Update:
    """Leaves a value where it is if momentum would carry it uphill (Liang et al., 2024)."""

    def downhill(values: Tensor, gradient: Tensor, step: Step) -> Tensor:
        moved = update(values, gradient, step)
        return moved.where((moved - values) * gradient < 0, values)

    return downhill


def leaning(update: Update) -> Update:
    """Remembers how far each value was pushed past the ball's edge, so that one contrary gradient leaves it there."""
    wanted: Tensor | None = None

    def lean(values: Tensor, gradient: Tensor, step: Step) -> Tensor:
        nonlocal wanted
        wanted = update(values if wanted is None else values.lerp(wanted, OVERSHOOT_KEPT), gradient, step)
        return wanted

    return lean


def evened(update: Update) -> Update:
    """Gives every gradient the same size, so that among several models the steepest does not outvote the rest."""
    return lambda values, gradient, step: update(values, gradient / (gradient.abs().mean() + 1e-30), step)
