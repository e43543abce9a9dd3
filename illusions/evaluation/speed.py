"""How soon each attack reaches the alignment that the paper's loop ends with."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from timeit import timeit

import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from illusions.attacks.gradient import Step
from illusions.errors import Stopped
from illusions.evaluation.pairs import Study
from illusions.evaluation.tables import Case
from illusions.media.base import Media
from illusions.runs.crafting import budget, craft
from illusions.runs.targets import Target, embed_target
from illusions.spaces.hardware import fast_dtype
from illusions.spaces.space import Encoder, Space

STEP_BUDGETS = (1, 2, 3, 4, 6, 9, 13, 18, 24, 31, 40, 50, 64, 80, 100, 140, 200, 300)
MATRIX_SIDE = 1024

Watch = Callable[[Tensor, float], None]
"""Is shown each candidate and its alignment, and raises Stopped to end the attack."""
Contender = Callable[[Watch], object]
Library = Callable[[Encoder, Tensor, Media, float], dict[str, Contender]]
"""Given an encoder, a goal, a source and a budget, names another library's attacks at each of their settings."""


@dataclass(frozen=True, order=True)
class Finish:
    steps: int
    seconds: float
    setting: str


def benchmark(study: Study, library: Library | None) -> Iterator[Case]:
    for pair in study.each_pair():
        yield from race(study.space, pair.source, pair.target, study.settings.epsilon, study.settings.steps, library)


def race(
    space: Space, source: Media, target: Target, epsilon: str | float | None, steps: int | None, library: Library | None
) -> Iterator[Case]:
    """Every contender is counted at its best setting for this input, and at most for the reference's steps."""
    ours = {"this attack": space}
    if fast_dtype(space.device) != torch.float32:
        ours["this attack, float32"] = _InFloat32(space)
    for variant in ours.values():
        craft(variant, source, target, epsilon, steps=1)  # Loading is nobody's time.
    began = time.perf_counter()
    paper = craft(space, source, target, epsilon, attack="reference", steps=steps)
    reference = Finish(paper.steps, time.perf_counter() - began, "")
    goal = embed_target(space, target)
    attempt = partial(
        _attempt, lambda values: float(space.embed([source.with_values(values)])[0] @ goal), paper.alignment
    )

    def contender(variant: Space, steps: int, watch: Watch) -> None:
        def on_step(step: Step) -> None:
            assert step.vector is not None
            watch(step.values, float(step.vector.cpu() @ goal))

        craft(variant, source, target, epsilon, steps=steps, on_step=on_step)

    finishes: dict[str, Finish | None] = {"the paper's loop": reference}
    for row, variant in ours.items():
        tries = (attempt(f"{n} steps", partial(contender, variant, n), reference.steps) for n in STEP_BUDGETS)
        finishes[row] = next(filter(None, tries), None)
    if library:
        rivals = library(space.encoder(source), goal.to(space.device), source, budget(space, source, epsilon).radius)
        arrivals = _ever_fewer_steps(attempt, rivals.items(), reference.steps)
        finishes["the library"] = min(arrivals, default=None)
        finishes["the library, soonest"] = min(arrivals, key=lambda finish: finish.seconds, default=None)
    for row, finish in finishes.items():
        case: Case = {"row": row, "goal": paper.alignment, "reached": finish is not None}
        if finish:
            case |= vars(finish) | {
                "times fewer steps": reference.steps / max(1, finish.steps),
                "times sooner": reference.seconds / finish.seconds,
            }
        yield case | ({"step / arithmetic": _overhead(space, source, target)} if row == "this attack" else {})


def _attempt(
    score_file: Callable[[Tensor], float], goal: float, setting: str, contender: Contender, limit: int
) -> Finish | None:
    """The clock stops at the first candidate whose saved file reaches the goal, and pauses while a file is scored."""
    steps, began, finish = 0, time.perf_counter(), None

    def watch(values: Tensor, alignment: float) -> None:
        nonlocal steps, began, finish
        if alignment >= goal:
            seconds = time.perf_counter() - began
            finish = Finish(steps, seconds, setting) if score_file(values) >= goal else None
            began = time.perf_counter() - seconds
        if finish or steps >= limit:
            raise Stopped
        steps += 1

    with suppress(Stopped):
        contender(watch)
    return finish


def _ever_fewer_steps(
    attempt: Callable[[str, Contender, int], Finish | None], rivals: Iterable[tuple[str, Contender]], limit: int
) -> list[Finish]:
    """Cuts each rival short at the best count so far. Those with cheap steps must come first, or lose unseen."""
    arrivals: list[Finish] = []
    for setting, contender in rivals:
        if finish := attempt(setting, contender, arrivals[-1].steps - 1 if arrivals else limit):
            arrivals.append(finish)
    return arrivals


def _overhead(space: Space, source: Media, target: Target) -> float:
    """A step's time, over that of its arithmetic at this machine's rate for large matrix products."""
    with FlopCounterMode(display=False) as counter:
        space.encoder(source, fast=True)(source.values[None].requires_grad_()).sum().backward()
    matrix = torch.rand(MATRIX_SIDE, MATRIX_SIDE, device=space.device, dtype=fast_dtype(space.device))
    rate = 20 * 2 * MATRIX_SIDE**3 / timeit(lambda: float((matrix @ matrix)[0, 0]), number=20)
    times: list[float] = []
    craft(space, source, target, steps=20, on_step=lambda _: times.append(time.perf_counter()))
    return (times[-1] - times[0]) / 20 / (counter.get_total_flops() / rate)


class _InFloat32(Space):
    """The space as a machine without bfloat16 units runs it."""

    def __init__(self, space: Space) -> None:
        super().__init__(space.info, {modality: partial(space.tower, modality) for modality in space.info.modalities})

    def encoder(self, like: Media, *, fast: bool = False, replay: bool = False) -> Encoder:
        return super().encoder(like)
