"""Zero-shot classification: an input's label is the name whose vector is nearest to its own."""

import re
from collections.abc import Sequence
from functools import cache

from torch import Tensor

from illusions.media.tables import clean_list
from illusions.paths import ASSETS
from illusions.spaces.space import Space
from illusions.tasks.bank import Bank, text_vectors

_STEM = 4
_LEAD_IN = re.compile(r"^((an? |the )?(photo|picture|image|sound) of )?(an? |the )?", re.IGNORECASE)


@cache
def imagenet_names() -> tuple[str, ...]:
    from open_clip.zero_shot_metadata import IMAGENET_CLASSNAMES  # Takes seconds, and the page can open without it.

    return tuple(IMAGENET_CLASSNAMES)


@cache
def shipped_list(name: str) -> tuple[str, ...]:
    return tuple((ASSETS / "labels" / f"{name}.txt").read_text("utf-8").splitlines())


def built_in_names(modality: str) -> tuple[str, ...]:
    return shipped_list("sound") if modality == "sound" else imagenet_names() + shipped_list("image")


def label_bank(space: Space, modality: str, names: Sequence[str] = ()) -> Bank:
    """The given labels, or else the built-in ones for that kind of input."""
    own = bool(names)
    names = clean_list(tuple(names), "label") if own else tuple(dict.fromkeys(built_in_names(modality)))
    phrasing = "{}" if modality == "sound" else space.info.picture_label
    phrases = tuple(name if _LEAD_IN.sub("", name) != name else phrasing.format(name) for name in names)
    return Bank(names, text_vectors(space, phrases, own))


def with_label(bank: Bank, name: str, vector: Tensor) -> Bank:
    """Adds a label in place of its twins, so that "a fire truck" does not compete with "fire truck"."""
    twins = {other for other in bank.names if bare(other) == bare(name)}
    return bank.without(twins) + Bank((name,), vector[None])


def bare(name: str) -> str:
    return _LEAD_IN.sub("", name).casefold().strip(" .!")


def names_subject(sentence: str, label: str) -> bool:
    """Whether every word of the label, or of one of its alternatives, is there. Endings may differ; synonyms fail."""

    def stems(text: str) -> set[str]:
        return {word.removesuffix("s")[:_STEM] for word in re.findall(r"[a-z]{3,}", text.lower())}

    alternatives = re.split(r" or |/", re.sub(r"\(.*\)", "", label))
    return any(stems(name) <= stems(sentence) for name in alternatives if stems(name))
