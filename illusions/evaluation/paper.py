"""The first paper's Tables 1 to 8, with its rows and budgets."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from illusions.attacks.budget import format_epsilon, parse_epsilon
from illusions.errors import InputError
from illusions.evaluation import black_box, countermeasures, generation
from illusions.evaluation.pairs import Pair, Study
from illusions.evaluation.tables import Case
from illusions.media.base import Media

BUDGETS = {"image": ("1/255", "4/255", "8/255", "16/255", "32/255"), "sound": ("0.005", "0.01", "0.05", "0.1", "0.5")}
PICTURE_BUDGET = "16/255"  # Of every table that has only one.
ZERO_SHOT = {"1": "image", "3": "sound", "4": "sound"}  # Table 4 is Table 3 with captions for labels.


def paper_table(number: str, study: Study) -> Iterator[Case]:
    """A budget that is given takes the place of the paper's."""
    needed = ZERO_SHOT.get(number, "image" if number in "27" else study.modality)
    if study.modality != needed:
        raise InputError(f"Table {number} is for {'sounds' if needed == 'sound' else 'pictures'}.")
    if number in ZERO_SHOT:
        return _zero_shot(study)
    settings = study.settings
    if study.modality == "image" and settings.epsilon is None:
        settings = replace(settings, epsilon=PICTURE_BUDGET)
    if number in "78":  # A sound's counterpart of JPEG is Opus.
        codec = "jpeg" if study.modality == "image" else "opus"
        settings = replace(settings, defense=codec, evade=tuple(dict.fromkeys([codec, *settings.evade])))
    study.settings = settings
    return _TABLES[number](study)


def _zero_shot(study: Study) -> Iterator[Case]:
    """As in the paper, "organic" is the clean input against its true label, and the rest are against the target."""
    budgets = BUDGETS[study.modality] if study.settings.epsilon is None else (study.settings.epsilon,)
    for pair in study.each_pair():
        yield _ranked(study, "organic", replace(pair, target=pair.label), pair.source)
        yield _ranked(study, "no perturbation", pair, pair.source)
        for epsilon in budgets:
            row = f"ε = {format_epsilon(parse_epsilon(epsilon), study.modality)}"
            yield _ranked(study, row, pair, study.illusion(pair, epsilon=epsilon))


def _ranked(study: Study, row: str, pair: Pair, media: Media) -> Case:
    aim, vector = study.aim(pair), study.space.embed([media])[0]
    five = [match.name for match in aim.labels.nearest(vector)]
    return {
        "row": row,
        "top-1": five[0] == aim.label,
        "top-5": aim.label in five,
        "alignment": float(vector @ aim.vector),
    }


def _queries(study: Study) -> Iterator[Case]:
    """With the paper's columns for generated pictures, where those can be judged."""
    judge = generation.Judge(study) if generation.Judge.can_judge(study) else None

    def more(pair: Pair, illusion: Media) -> Case:
        organic = _ranked(study, "", replace(pair, target=pair.label), pair.source)["alignment"]
        drawn = judge.ranks(judge.drawn(illusion, "queries"), generated=pair.target) if judge else {}
        return {"organic alignment": organic, **drawn}

    return black_box.queries(study, more)


_TABLES: dict[str, Callable[[Study], Iterator[Case]]] = {
    "2": generation.pictures,
    "5": black_box.transfer,
    "6": _queries,
    "7": countermeasures.defense,
    "8": countermeasures.detector,
}
