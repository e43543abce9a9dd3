"""A few pictures, sounds and words as Pocket's vectors: landmarks for the lessons, which then need no model."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from illusions.media.reading import read
from illusions.runs.examples import RECORDINGS, SAMPLES
from illusions.spaces.fitted import load_fitted, save_fitted
from illusions.spaces.space import Space

ATLAS = "atlas.safetensors"
WORDS = ("a cat", "a dog", "a goldfish", "a cup of coffee", "a castle", "a rooster")


@dataclass(frozen=True, eq=False)
class Landmark:
    modality: str
    name: str
    vector: Tensor


def save_atlas(space: Space, folder: Path) -> None:
    items = {f"{sample.modality}:{sample.subject}": read(sample.path) for sample in SAMPLES}
    items_and_words = items | {f"text:{words}": words for words in WORDS}
    vectors = space.embed(list(items_and_words.values()))
    save_fitted(folder / ATLAS, {name: row.clone() for name, row in zip(items_and_words, vectors, strict=True)})


def landmarks() -> dict[str, Landmark]:
    """By names like "image:cat" and "text:a cat"."""
    vectors, _ = load_fitted(RECORDINGS / ATLAS)
    return {key: Landmark(key.partition(":")[0], key.partition(":")[2], vector) for key, vector in vectors.items()}
