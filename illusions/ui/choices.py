"""What a control offers, as keywords for making it or updating it."""

from typing import Any

from illusions.defenses.catalog import DEFAULT_DEFENSE, DEFENSES, defenses_for
from illusions.runs.settings import SKIP
from illusions.spaces.catalog import space_info
from illusions.tasks.generators import Generator
from illusions.ui.attack_controls import download_size
from illusions.ui.host import Host


def defense_choices(modality: str, chosen: str) -> dict[str, Any]:
    choices = [(defense.title, defense.name) for defense in defenses_for(modality)]
    return {"choices": choices, "value": chosen if modality in DEFENSES[chosen].modalities else DEFAULT_DEFENSE}


def defense_dial(name: str) -> dict[str, Any]:
    defense = DEFENSES[name]
    return {"value": defense.default, "label": f"{defense.dial_title} ({defense.limits[0]:,} to {defense.limits[1]:,})"}


def generator_choices(host: Host, generators: list[Generator], space: str) -> dict[str, Any]:
    usable = host.generators_for(generators, space_info(space))
    choices = [(f"{generator.title} ({download_size(generator.download_mb)})", generator.name) for generator in usable]
    return {"choices": [*choices, ("None", SKIP)], "value": usable[0].name if usable else SKIP}
