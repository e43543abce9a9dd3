"""From a source and a target to an illusion, scored as a saved file."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from torch import Tensor

from illusions.attacks.ball import Ball
from illusions.attacks.budget import DEFAULT_EPSILON, parse_epsilon
from illusions.attacks.catalog import DEFAULT_ATTACK
from illusions.attacks.gradient import Step
from illusions.errors import InputError, ModelError, Stopped
from illusions.media.base import Media
from illusions.media.reading import read
from illusions.runs.attacker import Attacker
from illusions.runs.settings import Effort, check_seed, cost_notice, plan_effort
from illusions.runs.surrogates import choose_surrogates
from illusions.runs.targets import Target, aim_at, embed_target
from illusions.spaces.space import Space

Curve = tuple[tuple[int, float], ...]
"""Pairs of a step or query number and the alignment there, in the precision of the search."""


@dataclass(frozen=True)
class Illusion:
    media: Media  # As read back from its own file.
    vector: Tensor
    alignment: float
    curve: Curve
    steps: int
    queries: int
    stopped: bool
    problem: str  # Why a service's failure stopped it, if one did.

    def save(self, path: str | PathLike[str]) -> Path:
        return self.media.save(path)


def craft(
    space: Space,
    source: Media,
    target: Target,
    epsilon: float | str | None = None,
    *,
    attack: str = DEFAULT_ATTACK,
    steps: int | None = None,
    seed: int = 0,
    evade: Sequence[str] | Mapping[str, Any] = (),
    surrogates: Sequence[Space | str] = (),
    queries: int | None = None,
    early_stop: bool = True,
    labels: Sequence[str] = (),
    start: Media | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> Illusion:
    """Moves no value of `source` by more than `epsilon`, so that its vector in `space` points at the target's.

    An untargeted attack points it away instead. `on_step` sees every step and query. If it raises Stopped, the best
    input so far is the result.
    """
    ball = budget(space, source, epsilon)
    levels = dict(evade) if isinstance(evade, Mapping) else dict.fromkeys([evade] if isinstance(evade, str) else evade)
    effort = plan_effort(space.info, source.modality, attack, steps, queries, levels)
    if not ball.radius:
        effort = Effort(effort.attack, 0, 1)
    if start is not None and (type(start), start.values.shape) != (type(source), source.values.shape):
        raise InputError(f"The file to start from must be an earlier illusion of this {source.noun}.")
    if space.info.query_price:
        print(cost_notice(space.info, effort.queries), file=sys.stderr)
    goal = embed_target(space, target).to(space.device)
    attacker = Attacker(space, source, target, goal, ball, levels, check_seed(seed))
    first = None if start is None else start.values.to(space.device)

    last, vector, curve, spent, stopped, problem = None, None, [], {"step": 0, "query": 0}, False, ""
    try:
        for last in _steps(attacker, effort, first, surrogates, labels, early_stop):
            spent[last.unit] = last.index
            if last.vector is not None:
                vector = last.vector
                curve.append((last.index, vector @ goal))  # Read at the end, so that no step waits for the GPU.
            if on_step:
                on_step(last)
    except Stopped:
        stopped = True
    except ModelError as error:
        if vector is None:
            raise
        stopped, problem = True, str(error)
    assert last is not None
    saved = read(source.with_values(last.values).file_bytes, thermal=source.modality == "thermal")
    if vector is None or not space.info.query_price:  # A service has been sent this very file already.
        vector = space.embed([saved])[0]
    vector, points = vector.cpu(), tuple((index, float(alignment)) for index, alignment in curve)
    return Illusion(saved, vector, float(vector @ goal.cpu()), points, spent["step"], spent["query"], stopped, problem)


def craft_together(
    space: Space,
    source: Media,
    target: Target,
    balls: Sequence[Ball],
    steps: int,
    seed: int,
    on_step: Callable[[Step], None],
) -> list[Media]:
    """The white-box attack's illusion in each of several budgets."""
    attacker = Attacker(space, source, target, embed_target(space, target).to(space.device), balls[-1], {}, seed)
    for step in attacker.white_box_together(balls, steps):
        on_step(step)
    return [source.with_values(values) for values in step.values]


def budget(space: Space, source: Media, epsilon: float | str | None) -> Ball:
    if not isinstance(source, Media):
        raise InputError("The source must be a Picture or a Sound, as `read` returns them.")
    space.require(source.modality)
    fraction = parse_epsilon(DEFAULT_EPSILON[source.modality] if epsilon is None else epsilon)
    return Ball.around(source, fraction, str(space.device))


def _steps(
    attacker: Attacker,
    effort: Effort,
    start: Tensor | None,
    surrogates: Sequence[Space | str],
    labels: Sequence[str],
    early_stop: bool,
) -> Iterator[Step]:
    attack, victim, modality = effort.attack, attacker.victim, attacker.source.modality
    aim = aim_at(victim, modality, attacker.target, labels) if attack.queries else None
    if attack.untargeted:
        yield from attacker.untargeted(attack.name, effort.steps, start)
    elif attack.is_white_box:
        yield from attacker.white_box(effort.steps, start, as_in_paper=attack.as_in_paper)
    if attack.transfers:
        chosen, watch = choose_surrogates(victim.info, modality, surrogates), not attack.queries
        for step in attacker.transfer(chosen, effort.steps, start, as_in_paper=attack.as_in_paper, watch=watch):
            start = step.values
            yield step
    if aim:
        yield from attacker.query(aim, effort.queries, start, early_stop=early_stop)
