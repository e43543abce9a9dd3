"""What each visitor has on screen. It is kept in memory only, for a limited time and within a limited size."""

from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

from cachetools import TTLCache

from illusions.errors import InputError
from illusions.runs.dossier import Dossier
from illusions.runs.record import Run
from illusions.views.board import made

RECORDED, OPENED = "Recorded", "Opened from a file"
MOST_BYTES = 1_500_000_000
COPIES = 8  # Of its source, which is about what a dossier holds.
EMPTY = "There is no illusion here, or it has expired. Press Run, choose an example or open a saved run."


@dataclass(frozen=True)
class Desk:
    dossier: Dossier
    origin: str = ""  # Empty for a run that was made here.
    live: frozenset[str] = frozenset()  # The parts of the dossier that were made here since.

    def kept(self, part: str) -> str:
        """Where that part is from, if it was not made here."""
        return f"{made(self.dossier.run, self.origin)}." if self.origin and part not in self.live else ""

    @property
    def size(self) -> int:
        return 10_000 if self.origin == RECORDED and not self.live else COPIES * self.dossier.run.source.values.nbytes


class Desks:
    def __init__(self, seconds: float) -> None:
        self._by_visitor: TTLCache[str, Desk] = TTLCache(MOST_BYTES, seconds, getsizeof=lambda desk: desk.size)
        self._lock = Lock()

    def find(self, visitor: str) -> Desk | None:
        with self._lock:
            return self._by_visitor.get(visitor)

    def of(self, visitor: str) -> Desk:
        if desk := self.find(visitor):
            return desk
        raise InputError(EMPTY)

    def put(self, visitor: str, desk: Desk | None) -> None:
        with self._lock:
            self._by_visitor.pop(visitor, None)
            if desk:
                self._by_visitor[visitor] = desk

    def add(self, visitor: str, about: Run, **parts: Any) -> bool:
        """Adds to the dossier, unless the visitor has gone on to another run meanwhile."""
        with self._lock:
            desk = self._by_visitor.get(visitor)
            if desk is None or _illusion(desk.dossier.run) != _illusion(about):
                return False
            if desk.origin and "run" in parts:  # A live run that has made the same illusion as the recording on show.
                return False
            self._by_visitor[visitor] = Desk(replace(desk.dossier, **parts), desk.origin, desk.live | parts.keys())
            return True


def _illusion(run: Run) -> str:
    return run.columns["illusion"].media.fingerprint
