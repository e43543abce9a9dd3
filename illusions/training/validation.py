"""Pocket's accuracy on data that a head was not fitted on. Heads are fitted again wherever data must be left out."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from illusions.media.sound import Sound
from illusions.paths import shipped
from illusions.spaces import pocket
from illusions.spaces.catalog import POCKET
from illusions.spaces.pocket import Head
from illusions.tasks.generators import generate_text
from illusions.tasks.labels import imagenet_names, names_subject, shipped_list
from illusions.training.clips import Clip, loudest_part
from illusions.training.photos import folder_photos, pixels
from illusions.training.sets import PocketData
from illusions.training.sound_head import PLAIN_NAMES

Measure = tuple[str, Tensor]  # What was measured, and whether each case was right.

CHANGES: dict[str, Callable[[Tensor], Tensor]] = {
    "the loudest 1 s": lambda samples: loudest_part(samples, 1),
    "the loudest 2 s": lambda samples: loudest_part(samples, 2),
    "10 s (played twice)": lambda samples: samples.repeat(2),
    "30 dB quieter, in 16 bits": lambda samples: Sound.quantize(samples / 31.6),
    "6 dB past full scale, clipped": lambda samples: Sound.quantize(2 * samples / samples.abs().max()),
}

# ImageNet classes that show what makes each ESC-50 sound.
SOUND_MAKERS = {
    "airplane": (404, 895),
    "cat": range(281, 286),
    "chainsaw": (491,),
    "chirping birds": range(10, 21),
    "church bells": (442, 497),
    "clock tick": (409, 826, 892),
    "cow": (345,),
    "crickets": (311, 312),
    "dog": range(151, 269),
    "frog": (30, 31, 32),
    "hen": (7, 8),
    "keyboard typing": (508, 810, 878),
    "mouse click": (673,),
    "pig": (341, 342),
    "rooster": (7, 8),
    "sea waves": (460, 977, 978),
    "sheep": (348, 349),
    "toilet flush": (861, 999),
    "train": (466, 547, 565, 705, 820),
    "vacuum cleaner": (882,),
    "washing machine": (897,),
}


def validate(sets: PocketData) -> Iterator[Measure]:
    """Everything for Pocket; for a sibling, only its accuracy."""
    if "image" in sets.info.modalities:
        space, photos = pocket.load(sets.info), folder_photos(sets.data / "nips17")
        tower = space.tower("image")
        vectors = torch.cat([tower.run(tower.prepare(pixels([photo])), fast=True).cpu() for photo in photos])
        truths = [photo.captions[0] for photo in photos]
        for phrasing in ("{}", "A photo of a {}."):
            yield f"nips17 top-1 of 1,000, as “{phrasing}”", _named(sets, vectors, truths, imagenet_names(), phrasing)
    if "sound" in sets.info.modalities:
        yield _fold(sets, 4)
    if sets.info == POCKET:
        head = Head.load(shipped("image", POCKET.name)).eval().requires_grad_(False)
        yield from _pictures(sets, head)
        yield from _sounds(sets, normalize(head(sets.picture_features(sets.imagenet))))


def _esc50(sets: PocketData) -> tuple[list[Clip], list[str]]:
    clips = [clip for clip in sets.clips if clip.files[0].parent.name == "esc50"]
    return clips, list(dict.fromkeys(clip.label for clip in clips))


def _fold(sets: PocketData, fold: int) -> Measure:
    esc50, names = _esc50(sets)
    head = sets.without_fold_4 if fold == 4 else sets.fit_sound_head([c for c in sets.clips if c.fold != fold])
    held_out = [clip for clip in esc50 if clip.fold == fold]
    vectors = head(sets.features_of(held_out)[:, 0].float())
    return f"ESC-50 top-1 of 50, fold {fold} held out", _named(sets, vectors, [c.label for c in held_out], names)


def _named(
    sets: PocketData, vectors: Tensor, truths: Sequence[str], names: Sequence[str], phrasing: str = "{}"
) -> Tensor:
    guesses = (vectors @ sets.texts([[phrasing.format(name)] for name in names])[:, 0].T).argmax(dim=1)
    return torch.tensor([names[guess] == truth for guess, truth in zip(guesses, truths, strict=True)])


def _pictures(sets: PocketData, head: Head) -> Iterator[Measure]:
    photos = folder_photos(sets.data / "nips17")
    features, truths = sets.picture_features(photos), [photo.captions[0] for photo in photos]
    vectors = head(sets.picture_features(sets.flickr_held_out))
    captions = sets.texts([photo.captions for photo in sets.flickr_held_out])
    nearest = torch.einsum("pd,ckd->kpc", vectors, captions).topk(5).indices
    yield (
        "Flickr8k caption R@5 of 500, for each of 5 caption sets",
        (nearest == torch.arange(len(vectors))[:, None]).any(dim=-1).flatten(),
    )

    kept = torch.tensor([index for index in range(len(imagenet_names())) if index % 10])
    unseen = torch.tensor([truth in imagenet_names()[::10] for truth in truths])
    yield (
        "nips17 top-1 of 1,000, on 100 classes left out",
        _named(sets, sets.fit_picture_head(kept)(features), truths, imagenet_names())[unseen],
    )


def _sounds(sets: PocketData, photo_vectors: Tensor) -> Iterator[Measure]:
    esc50, names = _esc50(sets)

    def features(clips: Sequence[Clip]) -> Tensor:
        return sets.features_of(clips)[:, 0].float()

    def labels(clips: Sequence[Clip]) -> list[str]:
        return [clip.label for clip in clips]

    yield from (_fold(sets, fold) for fold in (1, 2, 3))
    head, held_out = sets.without_fold_4, [clip for clip in esc50 if clip.fold == 4]
    for title, change in CHANGES.items():
        changed = torch.cat([sets.sound_features(change(clip.samples())) for clip in held_out])
        yield f"Fold 4, {title}", _named(sets, head(changed), labels(held_out), names)
    for title, clips in {
        "ESC-50": held_out,
        "speech": [clip for clip in sets.clips if (clip.fold, clip.label) == (4, "speech")],
        "music": [clip for clip in sets.clips if (clip.fold, clip.label) == (4, "music")],
    }.items():
        truths = [PLAIN_NAMES.get(label, label) for label in labels(clips)]
        yield (
            f"Fold 4, {title}, among the built-in labels",
            _named(sets, head(features(clips)), truths, shipped_list("sound")),
        )

    clips = [clip for clip in held_out if clip.label in SOUND_MAKERS]
    nearest = (head(features(clips)) @ photo_vectors.T).topk(5).indices.tolist()
    for count in (1, 5):
        found = [
            bool(set(photos[:count]) & set(SOUND_MAKERS[clip.label]))
            for clip, photos in zip(clips, nearest, strict=True)
        ]
        yield f"Fold 4, sound to photo R@{count} of 1,000", torch.tensor(found)

    space, some = sets.space_without_fold_4(), held_out[::4]
    sentences = [generate_text(space, vector) for vector in normalize(head(features(some)))]
    named = [names_subject(sentence, clip.label) for sentence, clip in zip(sentences, some, strict=True)]
    yield "Fold 4, the generated sentence names the class", torch.tensor(named)

    left_out = sorted(names)[::5]
    head = sets.fit_sound_head([clip for clip in sets.clips if clip.label not in left_out])
    clips = [clip for clip in esc50 if clip.label in left_out]
    for choices in (left_out, names):
        yield (
            f"ESC-50 top-1 of {len(choices)}, on 10 classes left out",
            _named(sets, head(features(clips)), labels(clips), choices),
        )
