"""What the host lets visitors do. The controls follow it, but only `admit` is relied on: requests can be forged."""

import os
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from illusions.attacks.catalog import DEFAULT_QUERIES, EVASION_STEPS
from illusions.errors import InputError
from illusions.media.reading import MAX_BYTES
from illusions.media.tables import MAX_LIST
from illusions.runs.settings import MOST_QUERIES, MOST_STEPS, SKIP, Settings, plan_effort
from illusions.runs.sweep import MOST_BUDGETS
from illusions.spaces.catalog import POCKET_FAMILY, POCKET_HARDENED, SPACES, space_info
from illusions.spaces.info import SpaceInfo
from illusions.tasks.generators import IMAGE_GENERATORS, TEXT_GENERATORS, Generator, offered

PAID_VARIABLE = "ILLUSIONS_ALLOW_PAID"
GENERATORS = tuple(generator.name for generator in IMAGE_GENERATORS + TEXT_GENERATORS)

# Strangers must not be able to start a download of gigabytes, or an hour's work.
ON_SPACES: dict[str, Any] = {
    "spaces": tuple(info.name for info in (*POCKET_FAMILY, POCKET_HARDENED)),
    "generators": ("sketch", "concepts"),
    "max_steps": 300,
    "max_queries": 2_000,
    "max_sweep": 6,
    "max_files": 20,
    "max_labels": 300,
    "max_upload_mb": 20,
    "expiry_minutes": 60,
}


@dataclass(frozen=True)
class Host:
    """Each field is set by the variable ILLUSIONS_ and its name."""

    spaces: tuple[str, ...] = tuple(SPACES)  # The first is the default.
    generators: tuple[str, ...] = GENERATORS
    max_steps: int = MOST_STEPS
    max_queries: int = MOST_QUERIES
    max_sweep: int = MOST_BUDGETS
    max_files: int = 200
    max_labels: int = MAX_LIST
    max_upload_mb: int = MAX_BYTES // 10**6
    max_queue: int = 32
    model_memory_mb: int = 6_000
    expiry_minutes: int = 360

    @classmethod
    def from_environment(cls, space: str | None = None) -> Self:
        """`space` becomes the default."""
        given: dict[str, Any] = {
            field.name: _parsed(variable, text, field.type is int)
            for field in fields(cls)
            if (text := os.environ.get(variable := f"ILLUSIONS_{field.name.upper()}", "").strip())
        }
        host = cls(**(ON_SPACES if os.environ.get("SPACE_ID") else {}) | given)
        if unknown := set(host.generators) - {*GENERATORS, SKIP}:
            raise InputError(f"There is no generator called “{unknown.pop()}”. Choose from {', '.join(GENERATORS)}.")
        infos = [space_info(name) for name in dict.fromkeys([space or host.spaces[0], *host.spaces])]
        paid = os.environ.get(PAID_VARIABLE) == "1"  # Visitors would be spending the host's money.
        if infos[0].query_price and not paid:
            raise InputError(f"Set {PAID_VARIABLE}=1 to let the page's visitors use {infos[0].title}.")
        return replace(host, spaces=tuple(info.name for info in infos if paid or not info.query_price))

    def generators_for(self, choices: list[Generator], space: SpaceInfo) -> list[Generator]:
        return [generator for generator in offered(choices, space) if generator.name in self.generators]

    def refuse_paid(self, space: str) -> None:
        """For work whose cost no visitor has been shown."""
        if space in self.spaces and space_info(space).query_price:
            raise InputError(f"{space_info(space).title} would charge for this. Choose another space.")

    def admit(self, settings: Settings, modality: str, evades: bool = False) -> Settings:
        """Refuses what is asked beyond a limit. Defaults beyond one are cut to it."""
        if foreign := {settings.space, *settings.surrogates} - set(self.spaces):
            raise InputError(f"This server does not offer “{foreign.pop()[:60]}”. It has {', '.join(self.spaces)}.")
        for name, asked, most in (
            ("steps", settings.steps, self.max_steps),
            ("queries", settings.queries, self.max_queries),
            ("labels", len(settings.labels), self.max_labels),
            ("captions", len(settings.captions), self.max_labels),
        ):
            if (asked or 0) > most:
                raise InputError(f"This server allows at most {most:,} {name}.")
        space = space_info(settings.space)
        effort = plan_effort(space, modality, settings.attack, settings.steps, settings.queries, {})
        usual_steps = max(effort.steps, EVASION_STEPS if evades or settings.evade else 0)
        return replace(
            settings,
            steps=self.max_steps if settings.steps is None and usual_steps > self.max_steps else settings.steps,
            queries=self.max_queries
            if settings.queries is None and self.max_queries < DEFAULT_QUERIES
            else settings.queries,
            image_generator=self._generator(IMAGE_GENERATORS, space, settings.image_generator),
            text_generator=self._generator(TEXT_GENERATORS, space, settings.text_generator),
        )

    def _generator(self, choices: list[Generator], space: SpaceInfo, name: str | None) -> str:
        if name not in (None, SKIP, *self.generators):
            raise InputError(f"This server does not offer the generator “{str(name)[:60]}”.")
        return name or next((generator.name for generator in self.generators_for(choices, space)), SKIP)


def _parsed(variable: str, text: str, is_number: bool) -> int | tuple[str, ...]:
    if not is_number and (names := tuple(text.replace(",", " ").split())):
        return names
    digits = text.replace(",", "").replace("_", "")
    if not (is_number and digits.isdecimal() and int(digits)):
        raise InputError(f"{variable} must be {'a whole number above 0' if is_number else 'names'}, not “{text}”.")
    return int(digits)
