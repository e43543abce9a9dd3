"""The Run: everything that the page and the command line show. Fields fill in as the work goes on."""

from dataclasses import asdict, dataclass, field
from typing import Any

from PIL.Image import Image
from torch import Tensor

from illusions.media.base import Media
from illusions.runs.crafting import Curve
from illusions.runs.settings import Effort, Settings
from illusions.runs.surrogates import shares_tower
from illusions.spaces.info import SpaceInfo
from illusions.tasks.bank import Match


@dataclass(frozen=True, eq=False)
class Column:
    """One input, and what each downstream task made of its vector."""

    media: Media
    vector: Tensor
    alignment: float | None
    labels: list[Match]
    captions: list[Match]
    files: list[Match]
    sentence: str = ""
    picture: Image | None = None
    problems: dict[str, str] = field(default_factory=dict)  # Why there is no "sentence" or no "picture".

    @property
    def label(self) -> str:
        return self.labels[0].name

    def summary(self) -> dict[str, Any]:
        matches = {name: [asdict(match) for match in getattr(self, name)] for name in ("labels", "captions", "files")}
        return {"alignment": self.alignment, **matches, "sentence": self.sentence, "problems": self.problems}


@dataclass(frozen=True, eq=False)
class Frame:
    """The attack's best input at one step. It was scored whole, and is kept as a lossy preview."""

    step: int
    vector: Tensor
    alignment: float
    labels: list[Match]
    picture: bytes  # WebP: the picture, or a sound's spectrogram.
    audio: bytes | None  # Ogg Opus.


@dataclass(frozen=True, eq=False)
class Run:
    settings: Settings
    space: SpaceInfo
    epsilon: float
    effort: Effort
    surrogates: tuple[SpaceInfo, ...]
    target: Media | str
    target_label: str  # The text itself, or the label that the target picture or sound gets.
    genuine: float | None
    defense: str  # In words.
    methods: dict[str, str]  # How the "sentence" and the "picture" are made.
    files: dict[str, Media]  # Those of the user's collection that a column retrieved first.
    columns: dict[str, Column]  # "original", then "illusion", then "defended".
    defended_original: Column | None = None  # What the defense costs.
    start: Media | None = None  # An earlier illusion that the attack went on from.
    curve: Curve = ()
    frames: tuple[Frame, ...] = ()  # Some of the steps before the last, most of them early ones.
    spent: int = 0  # Steps, or queries if the attack makes any.
    flipped_at: int | None = None
    fidelity: dict[str, float | None] = field(default_factory=dict)
    stopped: bool = False  # Before the attack's last step.
    problem: str = ""  # Why a service's failure cut the run short.
    provenance: dict[str, str] = field(default_factory=dict)  # The date, the hardware, and every version.
    activity: str = ""  # What is being worked on; empty when the run is over.

    @property
    def unit(self) -> str:
        return "query" if self.effort.attack.queries else "step"

    @property
    def source(self) -> Media:
        return self.columns["original"].media

    @property
    def milestone(self) -> tuple[int, bool]:
        """Changes with the curve's first point and with each new column, which a page should show at once."""
        return len(self.columns), bool(self.curve)

    def is_fooled_by(self, label: str) -> bool:
        return self.effort.attack.wants(label, self.columns["original"].label, self.target_label)

    @property
    def attacker_knew_defense(self) -> bool:
        return self.settings.defense in self.settings.evade

    @property
    def shares_tower(self) -> bool:
        return shares_tower(self.space, self.surrogates, self.source.modality)

    def summary(self) -> dict[str, Any]:
        return {
            "space": self.space.name,
            "epsilon": self.epsilon,
            "attack": self.effort.attack.name,
            "queries" if self.effort.attack.queries else "steps": self.spent,
            "surrogates": [surrogate.name for surrogate in self.surrogates],
            "shares_tower": self.shares_tower,
            "seed": self.settings.seed,
            "stopped": self.stopped,
            "problem": self.problem,
            "note": self.source.note,
            "target_label": self.target_label,
            "alignment": self.columns["illusion"].alignment,
            "genuine_alignment": self.genuine,
            "flipped_at": self.flipped_at,
            "fidelity": self.fidelity,
            "defense": self.defense,
            "attacker_knew_defense": self.attacker_knew_defense,
            "defended_original_label": self.defended_original and self.defended_original.label,
            "methods": self.methods,
            "columns": {name: column.summary() for name, column in self.columns.items()},
            "curve": self.curve,
            "provenance": self.provenance,
        }
