"""What a space makes of any file, and whether the detector trusts it."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from illusions.defenses.detector import Detection
from illusions.media.base import Media
from illusions.runs.downstream import Downstream
from illusions.runs.genuine import genuine_alignment
from illusions.runs.record import Column
from illusions.runs.settings import Settings
from illusions.runs.verdict import quoted
from illusions.spaces.catalog import load_space


@dataclass(frozen=True, eq=False)
class Inspection:
    space: str  # Its title.
    column: Column
    target: str | None
    genuine: float | None
    detection: Detection

    def verdict(self) -> str:
        seen = f"{self.space} takes this {self.column.media.noun} for {quoted(self.column.label)}"
        return f"{seen}. Detector: {self.detection.describe()}."


def inspection(
    media: Media, target: str | None, settings: Settings, report: Callable[[Inspection], None], stop: Event
) -> None:
    space = load_space(settings.space)
    tasks = Downstream(space, media.modality, target, settings, {})
    genuine, detection = genuine_alignment(space, media.modality, "text"), tasks.detection(media)
    report(Inspection(space.info.title, tasks.column(media), target, genuine, detection))
