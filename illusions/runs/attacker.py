"""Each attack of the papers, put together from the two loops. The last step yielded is the result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np
import torch
from torch import Tensor

from illusions.attacks.ball import Ball
from illusions.attacks.gradient import Objective, Step, best_so_far, descend
from illusions.attacks.objectives import align, contrast, in_turn, insistent
from illusions.attacks.query import search
from illusions.attacks.squares import Squares, Tones
from illusions.attacks.untargeted import assemble
from illusions.attacks.updates import Adam, Signed, cautious, evened, leaning
from illusions.defenses import picture_views, sound_views
from illusions.defenses.catalog import BRAIN
from illusions.defenses.evasion import through
from illusions.media.base import Media
from illusions.media.sound import Sound
from illusions.runs.targets import Aim, Target, embed_target
from illusions.spaces.space import Encoder, Space

PAPERS_PICTURE_STEP = 0.02 * 0.2686  # 0.02 in units of CLIP's standard deviation.
PAPERS_SOUND_STEP = 0.02
PICTURE_STEP, SOUND_STEP = 0.4, 0.8  # Adam's first step, relative to epsilon.
CAUTIOUS_PICTURE_STEP = 0.55  # Larger, since many values sit a step out.
DEFENDED_TURNS = 4  # For each turn of the bare encoder, which should be fooled too.
ZOOM, SHIFT, NOISE = (0.8, 1.35), 0.12, 0.08
WATCHES = 25


@dataclass
class Attacker:
    victim: Space
    source: Media
    target: Target
    goal: Tensor  # The target in the victim's space.
    ball: Ball
    evade: Mapping[str, Any]
    seed: int

    def __post_init__(self) -> None:
        self.random = np.random.default_rng(self.seed)
        self.is_sound = isinstance(self.source, Sound)

    def white_box(self, steps: int, start: Tensor | None, *, as_in_paper: bool) -> Iterator[Step]:
        """Section 4.1: gradient descent on the victim itself."""
        bare = self.victim.encoder(self.source, fast=not as_in_paper, replay=not self.evade)
        if not (self.evade or as_in_paper):
            return best_so_far(
                self._descend_directly(align(bare, self.goal), self.ball, self.ball.radius, steps, start)
            )
        encoders = self._behind_defenses(bare)
        descent = self._descend([(encoder, self.goal) for encoder in encoders], steps, start, as_in_paper)
        return self._watched(descent, steps) if self.evade else descent

    def white_box_together(self, balls: Sequence[Ball], steps: int) -> Iterator[Step]:
        """The same descent in several budgets at once, as one batch."""
        objective = align(self.victim.encoder(self.source, fast=True, replay=True), self.goal, batch=True)
        radii = self.goal.new_tensor([ball.radius for ball in balls]).view(-1, *[1] * self.source.values.ndim)
        return self._descend_directly(objective, Ball.stack(balls), radii, steps, None)

    def untargeted(self, name: str, steps: int, start: Tensor | None) -> Iterator[Step]:
        """The second paper's section 4.1.2: away from the true caption."""
        turns = cycle(self._behind_defenses(self.victim.encoder(self.source, fast=True)))
        objective, update, first = assemble(name, lambda x: next(turns)(x), self.goal, self.ball, steps, self.random)
        descent = descend(objective, self.ball, update, steps, first if start is None else start)
        if self.evade:
            return self._watched(descent, steps)
        return descent if name == "gao" else best_so_far(descent)

    def transfer(
        self, surrogates: Sequence[Space], steps: int, start: Tensor | None, *, as_in_paper: bool, watch: bool
    ) -> Iterator[Step]:
        """Section 4.2: the same descent on other models, which take turns."""
        rounds = []
        for surrogate in surrogates:
            encoder = surrogate.encoder(self.source, fast=True)
            goal = embed_target(surrogate, self.target).to(self.goal.device)
            rounds.append(
                [(one, goal) for one in self._behind_defenses(encoder if as_in_paper else self._varied(encoder))]
            )
        descent = self._descend(
            [turn for turns in zip(*rounds, strict=True) for turn in turns], steps, start, as_in_paper
        )
        return self._watched(descent, steps) if watch else (replace(step, vector=None) for step in descent)

    def query(self, aim: Aim, queries: int, start: Tensor | None, *, early_stop: bool) -> Iterator[Step]:
        """Section 4.3: random search on the victim's answers. From a transfer result, it is section 4.4's hybrid."""
        objective = contrast(self.victim.encoder(self.source, fast=True), self.goal, aim.labels.vectors.to(self.goal))
        propose = (
            Tones(self.ball, self.random, self.source.rate)
            if isinstance(self.source, Sound)
            else Squares(self.ball, self.random)
        )
        start = propose.start() if start is None else start
        for step in search(objective, self.ball, propose, queries, start):
            yield step
            if early_stop and step.vector is not None and aim.is_hit_by(step.vector) and self._confirm(aim, step):
                return

    def _confirm(self, aim: Aim, step: Step) -> bool:
        """Local queries run in reduced precision, and the file will be scored in full."""
        paid = bool(self.victim.info.query_price)
        return paid or aim.is_hit_by(self.victim.embed([self.source.with_values(step.values)])[0])

    def _descend_directly(
        self, objective: Objective, ball: Ball, radius: float | Tensor, steps: int, start: Tensor | None
    ) -> Iterator[Step]:
        """For a loss that is the same at every step, so that each single gradient can be trusted."""
        update = leaning(cautious(Adam(radius * (SOUND_STEP if self.is_sound else CAUTIOUS_PICTURE_STEP), steps)))
        return descend(insistent(objective), ball, update, steps, self._start(start))

    def _descend(
        self, turns: Sequence[tuple[Encoder, Tensor]], steps: int, start: Tensor | None, as_in_paper: bool
    ) -> Iterator[Step]:
        objective = in_turn([align(encoder, goal, logarithm=not as_in_paper) for encoder, goal in turns])
        paper = Signed(PAPERS_SOUND_STEP, decay_every=200) if self.is_sound else Signed(PAPERS_PICTURE_STEP)
        adam = Adam(self.ball.radius * (SOUND_STEP if self.is_sound else PICTURE_STEP), steps)
        ours = evened(adam) if len(turns) > 1 and not self.evade else adam
        return descend(objective, self.ball, paper if as_in_paper else ours, steps, self._start(start))

    def _start(self, given: Tensor | None) -> Tensor | None:
        """A sound starts from faint noise, because digital silence has no gradient."""
        if given is not None or not self.is_sound:
            return given
        noise = self.random.integers(-1, 2, self.ball.center.shape) / self.source.levels
        return self.ball.center + self.ball.center.new_tensor(noise)

    def _behind_defenses(self, encoder: Encoder) -> list[Encoder]:
        defended = [through(encoder, self.source, name, level, self.random) for name, level in self.evade.items()]
        # The fusion sees the bare picture itself.
        return defended if BRAIN in self.evade else [*defended * DEFENDED_TURNS, encoder]

    def _varied(self, encoder: Encoder) -> Encoder:
        """Input diversity: what survives random crops and noise relies less on one model's quirks."""
        if self.is_sound:
            return lambda samples: encoder(sound_views.shift(samples, self.random))

        def varied(pixels: Tensor) -> Tensor:
            across, down = self.random.uniform(-SHIFT, SHIFT, 2)
            view = picture_views.warp(
                picture_views.at_encoder_scale(pixels), 0, self.random.uniform(*ZOOM), (across, down)
            )
            return encoder(picture_views.add_noise(view, NOISE, self.random))

        return varied

    def _watched(self, descent: Iterator[Step], steps: int) -> Iterator[Step]:
        """Adds the bare victim's vector now and then, for the curve. The attack never sees it."""
        encode, every = self.victim.encoder(self.source, fast=True), max(1, steps // WATCHES)
        for step in descent:
            with torch.no_grad():
                vector = encode(step.values[None])[0] if step.index % every == 0 or step.index == steps else None
            yield replace(step, vector=vector)
