"""The steps that a run keeps, so that its attack can be scrubbed through afterward."""

from collections.abc import Iterator

from torch import Tensor

from illusions.attacks.gradient import Step
from illusions.media.base import Media
from illusions.media.previews import likeness, webp
from illusions.media.sound import OPUS_RATE, Sound, opus_file, resample
from illusions.runs.record import Frame
from illusions.runs.targets import Aim
from illusions.spaces.space import Space

SPACING = 1.6  # Most happens early, so each kept step is this many times as late as the last.
SIDE, QUALITY, KILOBITS = 448, 55, 24


class Film:
    def __init__(self, source: Media) -> None:
        self.source = source
        self._kept: dict[int, tuple[Tensor, Tensor]] = {}

    def offer(self, step: Step, flips: bool) -> None:
        """Keeps the step if it is due, or if it `flips` the label."""
        if step.vector is not None and step.index and (flips or step.index >= SPACING * max(self._kept, default=0)):
            self._kept[step.index] = step.values, step.vector

    def develop(self, space: Space, aim: Aim, last: int) -> Iterator[Frame]:
        """Scores each input again in full precision, unless that would be paid for."""
        for index, (values, seen) in self._kept.items():
            if index < last:
                media = self.source.with_values(values)
                vector = seen.cpu() if space.info.query_price else space.embed([media])[0]
                picture, labels = webp(likeness(media, self.source), SIDE, QUALITY), aim.labels.nearest(vector)
                yield Frame(index, vector, float(vector @ aim.vector), labels, picture, _audio(media))


def _audio(media: Media) -> bytes | None:
    return opus_file(resample(media.values, media.rate, OPUS_RATE), KILOBITS) if isinstance(media, Sound) else None
