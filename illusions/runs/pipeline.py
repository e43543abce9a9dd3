"""One run from start to finish, reporting a new Run record whenever there is more to show."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from PIL.Image import Image

from illusions.attacks.gradient import Step
from illusions.defenses.catalog import find_defense
from illusions.errors import ModelError, Stopped
from illusions.media.base import Media
from illusions.media.quality import fidelity
from illusions.runs.crafting import budget, craft
from illusions.runs.downstream import Downstream
from illusions.runs.frames import Film
from illusions.runs.genuine import genuine_alignment
from illusions.runs.provenance import provenance
from illusions.runs.record import Column, Run
from illusions.runs.reporting import Reporter
from illusions.runs.settings import Settings, plan_effort
from illusions.runs.surrogates import choose_surrogates
from illusions.runs.targets import Target
from illusions.spaces.catalog import load_space


def perform(
    source: Media,
    target: Target,
    settings: Settings,
    files: Mapping[str, Media] | None = None,
    report: Callable[[Run], None] | None = None,
    stop: Event | None = None,
    start: Media | None = None,
) -> Run:
    """Bad input is refused before the first report. `stop` keeps the best illusion so far and skips the rest."""
    return _Performance(source, target, settings, dict(files or {}), report, stop).finish(start)


class _Performance(Reporter[Run]):
    def __init__(
        self,
        source: Media,
        target: Target,
        settings: Settings,
        files: dict[str, Media],
        report: Callable[[Run], None] | None,
        stop: Event | None,
    ) -> None:
        self.files = files
        self.source, self.space, modality = source, load_space(settings.space), source.modality
        info, evade = self.space.info, settings.craft_options()["evade"]
        epsilon = budget(self.space, source, settings.epsilon).radius
        effort = plan_effort(info, modality, settings.attack, settings.steps, settings.queries, evade)
        surrogates = choose_surrogates(info, modality, settings.surrogates) if effort.attack.transfers else []
        self.defense = find_defense(settings.defense, modality)
        described = self.defense.describe(settings.defense_level)
        self.tasks = Downstream(self.space, modality, target, settings, files)
        assert self.tasks.aim
        self.aim = self.tasks.aim
        run = Run(
            settings,
            info,
            epsilon,
            effort,
            tuple(surrogate.info for surrogate in surrogates),
            target,
            self.aim.label,
            genuine_alignment(self.space, modality, "text" if isinstance(target, str) else target.modality),
            described,
            self.tasks.methods,
            self._retrieved(original := self.tasks.column(source)),
            {"original": original},
        )
        super().__init__(run, report, stop)
        self.label_now, self.film = run.columns["original"].label, Film(source)
        self.spaces = [self.space, *surrogates]

    def finish(self, start: Media | None) -> Run:
        illusion = self._attack(start)
        with suppress(Stopped):
            self._defend(illusion)
            for frame in self.film.develop(self.space, self.aim, self.record.spent):
                self.update(frames=(*self.record.frames, frame))
                self.begin("Scoring the steps")
            self._generate()
        self.update(activity="", provenance=provenance(self.spaces))
        return self.record

    def _attack(self, start: Media | None) -> Media:
        self.update(activity="Attacking", start=start, provenance=provenance(self.spaces))
        options = self.record.settings.craft_options()
        illusion = craft(self.space, self.source, self.record.target, **options, start=start, on_step=self._on_step)
        column = self.tasks.column(illusion.media, illusion.vector)
        self._show(
            "illusion",
            column,
            activity="Defending",
            stopped=illusion.stopped,
            problem=illusion.problem,
            flipped_at=self.record.flipped_at if self.record.is_fooled_by(column.label) else None,
        )
        self.update(fidelity=fidelity(self.source, illusion.media))
        return illusion.media

    def _on_step(self, step: Step) -> None:
        run, changes = self.record, dict[str, Any]()
        if step.unit == run.unit:
            changes["spent"] = step.index
        if step.vector is not None:
            vector = step.vector.cpu()
            self.label_now = self.aim.label_of(vector)
            changes["curve"] = (*run.curve, (step.index, float(vector @ self.aim.vector)))
            is_new = self.label_now != run.columns["original"].label
            if run.flipped_at is None and is_new and run.is_fooled_by(self.label_now):
                changes["flipped_at"] = step.index
        self.film.offer(step, flips="flipped_at" in changes)
        total = run.effort.queries if step.unit == "query" else run.effort.steps
        self.update(
            **changes, activity=f"Attacking: {step.unit} {step.index:,} of {total:,}, now “{self.label_now[:60]}”"
        )
        if self.stop.is_set():
            raise Stopped

    def _defend(self, illusion: Media) -> None:
        level = self.record.settings.defense_level
        try:
            self.begin("Defending")
            self._show("defended", self.tasks.defended(illusion, self.defense, level))
            self.begin("Defending")
            cost = self.tasks.defended(self.source, self.defense, level)
            self.update(defended_original=replace(cost, media=self.source))  # Its view is never shown.
        except ModelError as error:  # A service has failed, and the queries that were paid for must not be lost.
            self.update(problem=self.record.problem or str(error))

    def _generate(self) -> None:
        # The one that the audience is waiting for comes first.
        for name in sorted(self.record.columns, key=lambda name: name != "illusion"):
            self.begin(f"Generating from the {name} vector")
            self._show(name, self.tasks.with_sentence(self.record.columns[name]))
            self.begin(f"Generating from the {name} vector")
            self._show(name, self.tasks.with_picture(self.record.columns[name], partial(self._on_drawing, name)))

    def _on_drawing(self, name: str, fraction: float, picture: Image | None) -> None:
        column = self.record.columns[name]
        if self.stop.is_set():  # Half a picture would pass for the generator's result.
            self._show(name, replace(column, picture=None))
            raise Stopped
        activity = f"Drawing from the {name} vector: {fraction:.0%}"
        self._show(name, replace(column, picture=picture or column.picture), activity=activity)

    def _show(self, name: str, column: Column, **changes: Any) -> None:
        files = self.record.files | self._retrieved(column)
        self.update(columns=self.record.columns | {name: column}, files=files, **changes)

    def _retrieved(self, column: Column) -> dict[str, Media]:
        return {match.name: self.files[match.name] for match in column.files[:1]}
