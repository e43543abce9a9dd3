"""What pictures and sounds have in common: values on a grid that a lossless file stores exactly."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import ClassVar, Self

from torch import Tensor

from illusions.errors import InputError
from illusions.paths import write_whole


@dataclass(frozen=True, eq=False)
class Media(ABC):
    values: Tensor = field(repr=False)
    note: str = field(default="", kw_only=True)  # What reading left out, such as all but ten seconds.

    modality: ClassVar[str]
    noun: ClassVar[str]
    suffix: ClassVar[str]
    mime_type: ClassVar[str]
    levels: ClassVar[int]  # The file stores whole multiples of 1 / levels.
    limits: ClassVar[tuple[float, float]]

    @classmethod
    def quantize(cls, values: Tensor) -> Tensor:
        """The nearest values that the file can hold."""
        return values.clamp(*cls.limits).mul_(cls.levels).round_().div_(cls.levels)

    def with_values(self, values: Tensor) -> Self:
        return replace(self, values=self.quantize(values.detach().float().cpu()))

    @abstractmethod
    def _encode(self) -> bytes: ...

    @cached_property
    def file_bytes(self) -> bytes:
        """The lossless file, with no metadata."""
        return self._encode()

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two readings of the same content."""
        return f"{self.modality}:{hashlib.sha256(self.file_bytes).hexdigest()}"

    def save(self, path: str | PathLike[str]) -> Path:
        path = Path(path)
        if path.suffix.lower() != self.suffix:
            raise InputError(f"Save a {self.noun} as {self.suffix}: other formats may not keep every value.")
        return write_whole(path, self.file_bytes)
