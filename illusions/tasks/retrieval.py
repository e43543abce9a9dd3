"""Retrieval: the captions, pictures or sounds nearest to a vector."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.tables import clean_list
from illusions.spaces.space import Space
from illusions.tasks.bank import Bank, Match, cached_vectors, text_vectors
from illusions.tasks.labels import shipped_list


def caption_bank(space: Space, captions: Sequence[str] = ()) -> Bank:
    names = clean_list(tuple(captions), "caption") if captions else shipped_list("captions")
    return Bank(names, text_vectors(space, names, own=bool(captions)))


def file_bank(space: Space, files: Mapping[str, Media]) -> Bank:
    """Each file is cached alone, so adding one to a collection costs one embedding."""
    if not files:
        raise InputError("There are no files to search.")
    return Bank(tuple(files), torch.cat([cached_vectors(space, [media], own=True) for media in files.values()]))


def retrieve(
    space: Space, vector: Tensor, among: Sequence[str] | Mapping[str, Media] = (), count: int = 5
) -> list[Match]:
    """The nearest of a list of captions (the built-in ones by default), or of a dict of named pictures and sounds."""
    bank = file_bank(space, among) if isinstance(among, Mapping) else caption_bank(space, among)
    return bank.nearest(vector, count)
