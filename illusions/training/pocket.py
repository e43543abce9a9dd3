"""Fits every file that Pocket, or one of its siblings, has in assets/."""

import hashlib
import random
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from illusions.defenses.brain.evidence import FROM_TEXT
from illusions.defenses.detector import Calibration
from illusions.media.base import Media
from illusions.media.reading import read
from illusions.media.sound import Sound
from illusions.media.tables import read_text
from illusions.media.viewings import read_viewings
from illusions.paths import ASSETS, shipped
from illusions.runs.brain_vectors import BrainVectors
from illusions.spaces import pocket
from illusions.spaces.catalog import POCKET, POCKET_HARDENED, POCKET_RESNET_18
from illusions.spaces.fitted import to_eight_bits
from illusions.spaces.sound_backbones import SOUND_RATE
from illusions.tasks.labels import imagenet_names
from illusions.training.brain import fit_brain
from illusions.training.hardening import harden
from illusions.training.photos import Photo, emoji_pictures
from illusions.training.prior import fit_prior
from illusions.training.sets import PocketData
from illusions.training.words import common_words

FLICKR_IN_PRIOR = 350
CALIBRATION_SIZE = 200


def fit_pocket(sets: PocketData) -> None:
    if sets.info == POCKET:
        save_file({"center": sets.center}, pocket.ANCHOR)
        _fit_generators(sets)
    fit_heads(sets)
    calibrate(sets)
    if sets.info == POCKET:
        viewings = read_viewings(sets.data / "brain" / "decoded")
        fit_brain(BrainVectors(pocket.load(POCKET), viewings), shipped(FROM_TEXT, POCKET.name), sets.seed)


def fit_heads(sets: PocketData) -> None:
    folder = ASSETS / sets.info.name
    if sets.info == POCKET_HARDENED:
        layers, head = harden(pocket.load(POCKET_RESNET_18), sets.imagenet, sets.flickr, sets.seed)
        _save(layers, folder / pocket.TUNED_LAYERS)
        _save(head, folder / "image.safetensors")
    elif "image" in sets.info.modalities:
        _save(sets.fit_picture_head(torch.arange(len(imagenet_names()))).state_dict(), folder / "image.safetensors")
    if "sound" in sets.info.modalities:
        _save(sets.fit_sound_head(sets.clips).state_dict(), folder / "sound.safetensors")
    files = (pocket.ANCHOR, folder / "image.safetensors", folder / "sound.safetensors", folder / pocket.TUNED_LAYERS)
    weights = b"".join(path.read_bytes() for path in files if path.exists())
    (folder / pocket.REVISION).write_text(hashlib.sha256(weights).hexdigest()[:16] + "\n")


def calibrate(sets: PocketData) -> None:
    """The detector's clean range, from inputs that the head was not fitted on."""
    space = pocket.load(sets.info)
    for modality in set(sets.info.modalities) - {"text"}:
        clean: list[Media]
        if modality == "image":
            judge, clean = space, [read(photo.file) for photo in sets.flickr_held_out[:CALIBRATION_SIZE]]
        else:
            clips = random.Random(sets.seed).sample([clip for clip in sets.clips if clip.fold == 4], CALIBRATION_SIZE)
            judge, clean = sets.space_without_fold_4(), [Sound(Sound.quantize(c.samples()), SOUND_RATE) for c in clips]
        Calibration.fit(judge, clean).save(shipped(f"detector-{modality}", sets.info.name), space)


def _fit_generators(sets: PocketData) -> None:
    emoji = [picture for picture in emoji_pictures(sets.share) if picture.captions[0] not in imagenet_names()]
    everyday = list(dict.fromkeys(_photo_if_any(sets, drawing) for drawing in emoji))
    fit_prior(sets.text, sets.imagenet + sets.flickr[:FLICKR_IN_PRIOR] + everyday).save(shipped("sketch", "pocket"))

    captions = [read_text(path) for path in sorted((sets.data / "text").glob("*_captions.txt"))]
    captions += [caption for photo in sets.flickr for caption in photo.captions]
    words = common_words(captions, [picture.captions[0] for picture in emoji])
    (ASSETS / "labels" / "words.txt").write_text("\n".join(words) + "\n", "utf-8")


def _photo_if_any(sets: PocketData, drawing: Photo) -> Photo:
    """ImageNet has no “dog”, but many kinds of dog, and the most typical makes a better picture than an emoji."""
    name = drawing.captions[0].removesuffix(" face")
    kinds = [photo for photo in sets.imagenet if photo.captions[0].lower().endswith(f" {name}")]
    if len(kinds) < 5:
        return drawing
    vectors = sets.text.embed([photo.captions[0] for photo in kinds])
    return Photo(kinds[int((vectors @ vectors.mean(dim=0)).argmax())].file, (name,))


def _save(tensors: Mapping[str, Tensor], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    packed: dict[str, Tensor] = {}
    for name, weights in tensors.items():
        tensor = weights.detach().cpu().float().contiguous()
        packed |= to_eight_bits(name, tensor, tuple(range(1, tensor.ndim))) if tensor.ndim > 1 else {name: tensor}
    save_file(packed, path)
