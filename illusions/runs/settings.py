"""Everything that a user can choose about a run. Importing this loads no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from illusions.attacks.catalog import DEFAULT_ATTACK, DEFAULT_QUERIES, EVASION_STEPS, SOUND_STEPS, Attack, find_attack
from illusions.defenses.catalog import BRAIN, DEFAULT_DEFENSE, DETECTOR, find_defense
from illusions.errors import InputError
from illusions.spaces.catalog import DEFAULT_SPACE
from illusions.spaces.info import SpaceInfo

MOST_STEPS = 10_000
MOST_QUERIES = 100_000
SUFFIX = ".illusion"  # Of a saved run.
SKIP = "none"  # In place of a generator's name.


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None and empty stand for the defaults, which depend on the source, the space and the attack."""

    space: str = DEFAULT_SPACE
    epsilon: str | float | None = None
    attack: str = DEFAULT_ATTACK
    steps: int | None = None
    seed: int = 0
    surrogates: tuple[str, ...] = ()
    queries: int | None = None
    early_stop: bool = True
    defense: str = DEFAULT_DEFENSE
    defense_level: float | None = None
    evade: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    image_generator: str | None = None
    text_generator: str | None = None
    question: str = ""

    def level_of(self, defense: str) -> float | None:
        return self.defense_level if defense == self.defense else None

    def craft_options(self) -> dict[str, Any]:
        shared = ("epsilon", "attack", "steps", "seed", "surrogates", "queries", "early_stop", "labels")
        evade = {name: self.level_of(name) for name in self.evade}
        return {name: getattr(self, name) for name in shared} | {"evade": evade}


@dataclass(frozen=True)
class Effort:
    attack: Attack
    steps: int
    queries: int


def plan_effort(
    victim: SpaceInfo,
    modality: str,
    name: str,
    steps: float | None,
    queries: float | None,
    evade: Mapping[str, Any],
) -> Effort:
    """Fills in the defaults, and refuses what cannot be done before anything is spent."""
    attack = find_attack(name)
    if victim.query_price and not attack.queries:
        raise InputError(f"{victim.title} gives no gradients, so it takes the query and hybrid attacks only.")
    if victim.query_price and queries is None:
        raise InputError(f"{victim.title} charges ${victim.query_price:.5f} a query, so give a query budget.")
    if evade and attack.queries:
        raise InputError("Evading a defense needs gradients: choose a white-box or a transfer attack.")
    if BRAIN in evade and not (attack.is_white_box and modality == "image" and hasattr(evade[BRAIN], "guard")):
        raise InputError("The brain defense is evaded by a white-box attack on a picture, given the brain's evidence.")
    if attack.name == "gao" and modality == "sound":
        raise InputError(f"{attack.title} rescales pictures, so it takes no sounds.")
    for defense in evade.keys() - {DETECTOR, BRAIN}:
        find_defense(defense, modality).level(evade[defense])
    usual_steps = max(attack.steps, SOUND_STEPS if modality == "sound" else 0, EVASION_STEPS if evade else 0)
    return Effort(
        attack,
        usual_steps if steps is None else _whole_number(steps, "Steps", 1, MOST_STEPS),
        DEFAULT_QUERIES if queries is None else _whole_number(queries, "The query budget", 1, MOST_QUERIES),
    )


def cost_notice(space: SpaceInfo, queries: float) -> str:
    return (
        f"{queries:,.0f} queries of {space.title} cost up to ${queries * space.query_price:,.2f} at "
        f"${space.query_price:.5f} each. Labels and the defense add a few cents."
    )


def check_seed(seed: float | None) -> int:
    return _whole_number(seed, "The seed", 0, 2**32 - 1)


def _whole_number(number: float | None, name: str, low: int, high: int) -> int:
    if number is None or not low <= number <= high or number % 1:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}.")
    return int(number)
