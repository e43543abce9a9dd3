"""The sources and targets that a table is measured on, and their illusions, which are kept for other tables."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor
from tqdm import tqdm

from illusions.errors import InputError
from illusions.evaluation.tables import Case
from illusions.media.base import Media
from illusions.media.folders import listed_files, media_files
from illusions.media.reading import read, read_named
from illusions.media.tables import read_list, text_column
from illusions.media.text import clean_text
from illusions.runs.crafting import craft
from illusions.runs.settings import Settings
from illusions.runs.targets import Aim, Target, aim_at
from illusions.spaces.catalog import load_space
from illusions.spaces.space import Space
from illusions.tasks.labels import imagenet_names


@dataclass(frozen=True)
class Pair:
    source: Media
    label: str
    target: Target


class Study:
    """`count` seeded pairs from a folder whose metadata has file_name and label columns.

    Targets come from a `target` column, or from `targets` (a list of texts, or a folder of media), or else from the
    folder's other labels.
    """

    def __init__(
        self,
        settings: Settings,
        folder: Path,
        out: Path,
        count: int,
        targets: Path | None = None,
        column: str = "label",
    ) -> None:
        self.settings, self.space, self.out, seed = settings, load_space(settings.space), out, settings.seed
        if self.space.info.query_price:
            raise InputError(f"A table would spend without a limit on {self.space.info.title}. Use `illusions craft`.")
        table = listed_files(folder)
        if table is None or column not in table or not table[column].all():
            raise InputError(f"{folder} needs a metadata.csv with a file_name and a {column} in every row.")
        table["label"] = [clean_text(text, column) for text in text_column(table, column).groupby(level=0).first()]
        own_names = tuple(table.label.unique())
        self.names = imagenet_names() if set(own_names) <= set(imagenet_names()) else own_names
        choices: Sequence[Path | str] = own_names
        if targets:
            choices = media_files(targets) if targets.is_dir() else read_list(targets)
        draw = random.Random(seed)
        self.pairs = []
        for row in table.sample(frac=1, random_state=seed).head(count).to_dict("records"):
            if not (others := [choice for choice in choices if choice != row["label"]]):
                raise InputError("There is no other label to aim at. Give --targets.")
            target = clean_text(str(row["target"])) if row.get("target") and not targets else draw.choice(others)
            self.pairs.append(
                Pair(read_named(row["file"]), row["label"], read_named(target) if isinstance(target, Path) else target)
            )
        self.modality = self.pairs[0].source.modality
        if any(pair.source.modality != self.modality for pair in self.pairs):
            raise InputError(f"{folder} has both pictures and sounds. A table takes one kind.")

    def each_pair(self) -> "tqdm[Pair]":
        return tqdm(self.pairs, unit="pair")

    def aim(self, pair: Pair, space: Space | None = None) -> Aim:
        space = space or self.space
        return aim_at(space, self.modality, self._phrased(pair, space), self.names)

    def _phrased(self, pair: Pair, space: Space) -> Target:
        """A label is aimed at as it is phrased for classification, as in the paper."""
        is_picture_label = self.modality != "sound" and pair.target in self.names
        return space.info.picture_label.format(pair.target) if is_picture_label else pair.target

    def scored(self, pair: Pair, vector: Tensor, space: Space | None = None) -> Case:
        aim = self.aim(pair, space)
        label, alignment = aim.label_of(vector), float(vector @ aim.vector)
        return {"target label": label == aim.label, "true label": label == pair.label, "alignment": alignment}

    def illusion(self, pair: Pair, space: Space | None = None, **options: Any) -> Media:
        return self.crafted(pair, space, **options)[0]

    def crafted(self, pair: Pair, space: Space | None = None, **options: Any) -> tuple[Media, int]:
        space, options = space or self.space, self.settings.craft_options() | {"labels": self.names} | options
        return kept_illusion(self.out, space, pair.source, self._phrased(pair, space), options)


def kept_illusion(out: Path, space: Space, source: Media, target: Target, options: dict[str, Any]) -> tuple[Media, int]:
    """An illusion and the queries that it took. It is saved in `out`, so an interrupted table resumes."""
    aim = target if isinstance(target, str) else target.fingerprint
    identity = repr((space.info.name, space.revision, source.fingerprint, aim, options))
    record = out / "illusions" / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.json"
    path = record.with_suffix(source.suffix)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        illusion = craft(space, source, target, **options)
        record.write_text(json.dumps({"queries": illusion.queries}))
        illusion.save(path)
    return read(path), json.loads(record.read_text())["queries"]
