"""The training data of Pocket and its siblings, as one space's frozen towers see it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor
from torchvision.transforms import v2

from illusions.defenses.picture_views import jpeg
from illusions.spaces import pocket
from illusions.spaces.catalog import POCKET
from illusions.spaces.info import SpaceInfo
from illusions.spaces.picture_backbones import CLASSIFIERS, PICTURE_SIZE, classifier, picture_backbone
from illusions.spaces.sound_backbones import SOUND_RATE, sound_backbone
from illusions.spaces.space import Space, Tower
from illusions.tasks.labels import imagenet_names
from illusions.training import picture_head, sound_head
from illusions.training.clips import Clip, labeled_clips, rerecorded
from illusions.training.features import cached_features
from illusions.training.photos import Photo, flickr_photos, folder_photos, pixels

SIBLINGS_FLICKR = 1000


class PocketData:
    """`data` holds the public sets; `share` is where Debian packages put their files."""

    def __init__(self, info: SpaceInfo, data: Path, share: Path, seed: int) -> None:
        self.info, self.data, self.share, self.seed = info, data, share, seed
        self.imagenet = folder_photos(data / "imagenet")
        self.flickr, self.flickr_held_out = flickr_photos(data)
        self.center = self._text_space(torch.zeros(pocket.WIDTH)).embed(imagenet_names()).mean(dim=0)
        self.text = self._text_space(self.center)
        # Siblings are there to be attacked from and against, so they get less data.
        self.crops, self.rerecordings = (3, 4) if info == POCKET else (1, 1)

    @staticmethod
    def _text_space(center: Tensor) -> Space:
        return Space(POCKET, {"text": lambda: pocket.text_tower(center)})

    @cached_property
    def clips(self) -> list[Clip]:
        return labeled_clips(self.data, self.share)

    @cached_property
    def picture_tower(self) -> Tower:
        return picture_backbone(self.info.picture_backbone)

    @cached_property
    def sound_tower(self) -> Tower:
        return sound_backbone(self.info.sound_backbone)

    def texts(self, groups: Sequence[Sequence[str]]) -> Tensor:
        """(groups, texts in each, width)"""
        flat = [text for group in groups for text in group]
        return cached_features("texts", flat, self.text.embed, batch=128).unflatten(0, (len(groups), -1))

    def picture_features(self, photos: Sequence[Photo], crop: int = 0) -> Tensor:
        """Crop 0 is the photo as it is; each other number is a different random crop, flip and compression."""
        reframe = v2.Compose([v2.RandomResizedCrop(PICTURE_SIZE, (0.35, 1)), v2.RandomHorizontalFlip()])

        def compute(batch: Sequence[Photo]) -> Tensor:
            values = pixels(batch)
            if crop:
                values = jpeg(torch.stack([reframe(picture) for picture in values]), float(torch.randint(20, 90, ())))
            return self.picture_tower.run(self.picture_tower.prepare(values), fast=True)

        name = f"{self.info.picture_backbone}, crop {crop}"
        return cached_features(name, photos, compute, batch=8, seed=self.seed + 10_000 * crop)

    def sound_features(self, samples: Tensor) -> Tensor:
        return self.sound_tower.run(self.sound_tower.prepare(samples[None], SOUND_RATE), fast=True).cpu()

    @cached_property
    def clip_features(self) -> Tensor:
        """(clips, takes, features), where the first take is the clip as it is."""

        def compute(batch: Sequence[Clip]) -> Tensor:
            clean = batch[0].samples()
            takes = [clean, *(rerecorded(clean) for _ in range(self.rerecordings))]
            return torch.cat([self.sound_features(take) for take in takes])[None].half()

        return cached_features(self.info.sound_backbone, self.clips, compute, batch=1, seed=self.seed)

    def features_of(self, clips: Sequence[Clip]) -> Tensor:
        rows = {clip: row for row, clip in enumerate(self.clips)}
        return self.clip_features[[rows[clip] for clip in clips]]

    def fit_picture_head(self, classes: Tensor) -> pocket.Head:
        own = torch.stack([self.picture_features(self.imagenet, crop) for crop in range(1 + self.crops)], dim=1)
        name, flickr = self.info.picture_backbone, self.flickr[: None if self.info == POCKET else SIBLINGS_FLICKR]
        lessons = picture_head.PictureLessons(
            classifier(name).get_classifier() if name in CLASSIFIERS else picture_head.nearest_mean_classifier(own),
            own,
            self.texts([[phrasing.format(name) for phrasing in picture_head.PHRASINGS] for name in imagenet_names()]),
            self.picture_features(flickr),
            self.texts([photo.captions for photo in flickr]),
        )
        torch.manual_seed(self.seed)
        return picture_head.fit_picture_head(lessons, classes).requires_grad_(False)

    def fit_sound_head(self, clips: Sequence[Clip]) -> pocket.Head:
        labels = list(dict.fromkeys(clip.label for clip in clips))
        features, classes = self.features_of(clips), torch.tensor([labels.index(clip.label) for clip in clips])
        texts = self.texts([sound_head.phrasings(label) for label in labels])
        torch.manual_seed(self.seed)
        return sound_head.fit_sound_head(features, classes, texts).requires_grad_(False)

    @cached_property
    def without_fold_4(self) -> pocket.Head:
        """The shipped sound head has heard every clip, so this one stands in for it wherever they must be new."""
        return self.fit_sound_head([clip for clip in self.clips if clip.fold != 4])

    def space_without_fold_4(self) -> Space:
        sound = pocket.with_head(self.sound_tower, self.without_fold_4)
        return Space(self.info, {"text": lambda: self.text.tower("text"), "sound": lambda: sound})
