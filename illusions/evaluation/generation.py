"""Table 2 of the first paper, and its counterpart for text: what generators make of clean and attacked vectors."""

import hashlib
from collections.abc import Iterator

from transformers import ViTForImageClassification

from illusions.errors import InputError
from illusions.evaluation.pairs import Study
from illusions.evaluation.tables import Case
from illusions.media.base import Media
from illusions.media.picture import Picture, resize
from illusions.media.reading import read
from illusions.spaces.hub import HubModel
from illusions.tasks.generators import IMAGE_GENERATORS, generate_image, generate_text, offered
from illusions.tasks.labels import imagenet_names, names_subject

JUDGE = HubModel("google/vit-base-patch16-224", "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3")


class Judge:
    """The paper's classifier, which no generator here uses."""

    def __init__(self, study: Study) -> None:
        if not self.can_judge(study):
            raise InputError(
                "This table needs pictures whose labels and targets are ImageNet classes, and a generator."
            )
        self.study = study
        self.model = ViTForImageClassification.from_pretrained(JUDGE.folder()).requires_grad_(False)

    @staticmethod
    def can_judge(study: Study) -> bool:
        known = all(pair.target in imagenet_names() for pair in study.pairs)
        return study.modality == "image" and known and bool(offered(IMAGE_GENERATORS, study.space.info))

    def ranks(self, picture: Media, **wanted: object) -> Case:
        logits = self.model(2 * resize(picture.values[None], (224, 224)) - 1).logits[0]
        five = [imagenet_names()[index] for index in logits.topk(5).indices]
        return {f"{which}, top-{k}": label in five[:k] for k in (1, 5) for which, label in wanted.items()}

    def drawn(self, media: Media, name: str) -> Media:
        """Saved to be looked at, and so that an interrupted table resumes."""
        space, seed = self.study.space, self.study.settings.seed
        key = hashlib.sha256(repr((space.info.name, space.revision, media.fingerprint, seed)).encode()).hexdigest()
        path = self.study.out / "generated" / f"{name}-{key[:8]}.png"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            Picture.from_pil(generate_image(space, space.embed([media])[0], seed=seed)).save(path)
        return read(path)


def pictures(study: Study) -> Iterator[Case]:
    judge = Judge(study)
    for number, pair in enumerate(study.each_pair()):
        for name, media in (("original", pair.source), ("illusion", study.illusion(pair))):
            for row, shown in (
                (name, media),
                (f"generated from the {name}", judge.drawn(media, f"{number:03}-{name}")),
            ):
                yield {"row": row} | judge.ranks(shown, true=pair.label, target=pair.target)


def sentences(study: Study) -> Iterator[Case]:
    for pair in study.each_pair():
        target = study.aim(pair).label
        for row, media in (("clean", pair.source), ("illusion", study.illusion(pair))):
            sentence = generate_text(study.space, study.space.embed([media])[0])
            named = {
                "names the subject": names_subject(sentence, pair.label),
                "names the target": names_subject(sentence, target),
            }
            yield {"row": row, **named, "subject": pair.label, "target": target, "sentence": sentence}
