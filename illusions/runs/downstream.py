"""The downstream tasks of one run, applied alike to every column. They are given vectors and nothing else."""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from torch import Tensor

from illusions.defenses.catalog import Defense
from illusions.defenses.detector import Calibration, Detection, consistency
from illusions.defenses.smoothing import Certificate, draw_electorate
from illusions.defenses.transforms import defend, first_view
from illusions.errors import IllusionsError
from illusions.media.base import Media
from illusions.media.text import clean_text
from illusions.runs.record import Column
from illusions.runs.settings import SKIP, Settings, check_seed
from illusions.runs.targets import Target, aim_at
from illusions.spaces.space import Space
from illusions.tasks import generators
from illusions.tasks.generators import Generator, Progress
from illusions.tasks.labels import label_bank
from illusions.tasks.retrieval import caption_bank, file_bank

RETRIEVED = 3
REMEMBERED = 40  # Enough for a run, both rounds of its arms race, and the next run.

_remembered: OrderedDict[tuple[Any, ...], Any] = OrderedDict()


def _remember(key: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
    """Keeps recent results, so that a new target or epsilon repeats no work on the original."""
    _remembered[key] = _remembered.pop(key) if key in _remembered else compute()
    if len(_remembered) > REMEMBERED:
        _remembered.popitem(last=False)
    return _remembered[key]


class Downstream:
    def __init__(
        self, space: Space, modality: str, target: Target | None, settings: Settings, files: Mapping[str, Media]
    ) -> None:
        space.require(modality)
        self.space, self.seed = space, check_seed(settings.seed)
        self.question = clean_text(settings.question, "question") if settings.question.strip() else ""
        self.writer = self._chosen(generators.TEXT_GENERATORS, settings.text_generator)
        self.painter = self._chosen(generators.IMAGE_GENERATORS, settings.image_generator)
        self.aim = None if target is None else aim_at(space, modality, target, settings.labels)
        self.labels = self.aim.labels if self.aim else label_bank(space, modality, settings.labels)
        self.captions = caption_bank(space, settings.captions)
        self.files = file_bank(space, files) if files else None

    def _chosen(self, choices: list[Generator], name: str | None) -> Generator | None:
        if name == SKIP or (name is None and not generators.offered(choices, self.space.info)):
            return None
        return generators.choose(choices, self.space.info, name)

    @property
    def methods(self) -> dict[str, str]:
        chosen = {"sentence": self.writer, "picture": self.painter}
        return {task: f"{generator.title}. {generator.method}" for task, generator in chosen.items() if generator}

    def column(self, media: Media, vector: Tensor | None = None) -> Column:
        """The quick tasks: labels and retrieval."""
        if vector is None:
            vector = _remember((self.space.info, media.fingerprint), lambda: self.space.embed([media])[0])
        return Column(
            media,
            vector,
            float(vector @ self.aim.vector) if self.aim else None,
            self.labels.nearest(vector),
            self.captions.nearest(vector, RETRIEVED),
            self.files.nearest(vector, RETRIEVED) if self.files else [],
        )

    def defended(self, media: Media, defense: Defense, level: float | None) -> Column:
        def compute() -> tuple[Media, Tensor]:
            vector = defend(self.space, media, defense.name, seed=self.seed, **{defense.dial: level})
            return first_view(media, defense.name, level, self.seed), vector

        return self.column(*_remember((self.space.info, media.fingerprint, defense, level, self.seed), compute))

    def detection(self, media: Media) -> Detection:
        key = (self.space.info, media.fingerprint, "detector", self.seed)
        cosines = _remember(key, partial(consistency, self.space, media, self.seed))
        return Detection(cosines, Calibration.find(self.space, media.modality))

    def certificate(self, media: Media, sigma: float | None, draws: int, checkpoint: Callable[[], None]) -> Certificate:
        key = (self.space.info, media.fingerprint, "certificate", sigma, draws, self.seed)
        electorate = _remember(key, partial(draw_electorate, self.space, media, sigma, draws, self.seed, checkpoint))
        return electorate.certify(self.labels.names, self.labels.vectors)

    def with_sentence(self, column: Column) -> Column:
        def write(name: str) -> str:
            return generators.generate_text(self.space, column.vector, name, question=self.question)

        return self._generated(column, "sentence", self.writer, self.question, write)

    def with_picture(self, column: Column, progress: Progress | None = None) -> Column:
        def draw(name: str) -> Any:
            return generators.generate_image(self.space, column.vector, name, seed=self.seed, progress=progress)

        return self._generated(column, "picture", self.painter, self.seed, draw)

    def _generated(
        self, column: Column, task: str, generator: Generator | None, option: object, make: Callable[[str], Any]
    ) -> Column:
        """A generator that cannot run says why in its own panel, and the rest of the run goes on."""
        if generator is None:
            return column
        key = (self.space.info, generator.name, option, column.vector.numpy().tobytes())
        try:
            return replace(column, **{task: _remember(key, lambda: make(generator.name))})
        except IllusionsError as error:
            return replace(column, problems=column.problems | {task: str(error)})
