"""The same attack at several budgets, each beside random noise of that size."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import torch

from illusions.attacks.ball import Ball
from illusions.attacks.budget import format_epsilon
from illusions.attacks.gradient import Step
from illusions.errors import InputError, Stopped
from illusions.media.base import Media
from illusions.media.quality import fidelity
from illusions.runs.crafting import budget, craft, craft_together
from illusions.runs.reporting import Reporter
from illusions.runs.settings import Settings, check_seed, plan_effort
from illusions.runs.targets import Target, aim_at
from illusions.runs.verdict import quoted
from illusions.spaces.catalog import load_space

MOST_BUDGETS = 16


@dataclass(frozen=True)
class Outcome:
    label: str
    alignment: float
    fooled: bool
    fidelity: dict[str, float | None]


@dataclass(frozen=True)
class Point:
    epsilon: float
    attack: Outcome
    noise: Outcome


@dataclass(frozen=True)
class Sweep:
    modality: str
    target_label: str
    clean: Outcome
    epsilons: tuple[float, ...]
    points: tuple[Point, ...] = ()  # Those of `epsilons` that are finished.
    activity: str = ""

    def verdict(self) -> str:
        if not self.points:
            return "Stopped before the first budget was finished."

        def least(kind: str) -> str:
            fooling = [point.epsilon for point in self.points if getattr(point, kind).fooled]
            return f"from ε = {format_epsilon(min(fooling), self.modality)}" if fooling else "at none of these budgets"

        if self.clean.fooled:
            return f"Nothing to fool: the original is labeled {quoted(self.clean.label)} already."
        return f"The attack succeeds {least('attack')}. Random noise of the same size succeeds {least('noise')}."

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"epsilon": point.epsilon, "input": kind, "label": one.label, "alignment": one.alignment}
            | {"fooled": one.fooled, **one.fidelity}
            for point in self.points
            for kind, one in (("attack", point.attack), ("noise", point.noise))
        ]


def sweep(
    source: Media,
    target: Target,
    settings: Settings,
    epsilons: Sequence[str | float],
    report: Callable[[Sweep], None] | None = None,
    stop: Event | None = None,
) -> Sweep:
    """The noise moves every value by the whole budget, up or down, so no attack is larger by any measure."""
    space, options = load_space(settings.space), settings.craft_options()
    if space.info.query_price:
        raise InputError(f"A sweep would multiply the cost of {space.info.title}. Run one budget at a time.")
    if not 0 < len(epsilons) <= MOST_BUDGETS:
        raise InputError(f"A sweep takes 1 to {MOST_BUDGETS} budgets.")
    by_radius = {ball.radius: ball for ball in (budget(space, source, epsilon) for epsilon in epsilons)}
    balls = [by_radius[radius] for radius in sorted(by_radius)]
    effort = plan_effort(
        space.info, source.modality, settings.attack, settings.steps, settings.queries, options["evade"]
    )
    aim, seed = aim_at(space, source.modality, target, settings.labels), check_seed(settings.seed)
    clean = space.embed([source])[0]
    before = aim.label_of(clean)

    def judge(media: Media) -> Outcome:
        vector = clean if media is source else space.embed([media])[0]
        label = aim.label_of(vector)
        fooled = effort.attack.wants(label, before, aim.label)
        return Outcome(label, float(vector @ aim.vector), fooled, fidelity(source, media))

    def add(ball: Ball, illusion: Media) -> None:
        up = torch.rand(source.values.shape, generator=torch.Generator().manual_seed(seed)) < 0.5
        noisy = source.with_values(ball.high.cpu().where(up, ball.low.cpu()))
        progress.update(points=(*progress.record.points, Point(ball.radius, judge(illusion), judge(noisy))))

    def tell(step: Step) -> None:
        progress.begin(f"{len(progress.record.points)} of {len(balls)} budgets done: {step.unit} {step.index:,}")

    progress = Reporter(Sweep(source.modality, aim.label, judge(source), tuple(sorted(by_radius))), report, stop)
    with suppress(Stopped):
        # One input leaves a GPU mostly idle. On a CPU a batch gains little, and the first point comes later.
        if space.device.type == "cuda" and effort.attack.name == "white-box" and not settings.evade:
            made = craft_together(space, source, target, balls, effort.steps, seed, tell)
            for ball, illusion in zip(balls, made, strict=True):
                add(ball, illusion)
        for ball in balls[len(progress.record.points) :]:
            one = craft(
                space,
                source,
                target,
                **replace(settings, epsilon=ball.radius).craft_options(),
                on_step=tell,
            )
            if one.stopped:
                raise Stopped
            add(ball, one.media)
    progress.update(activity="")
    return progress.record
