"""Tables 5 and 6 of the first paper: attacks on a model whose weights the attacker lacks."""

from collections.abc import Callable, Iterator
from itertools import cycle

from illusions.evaluation.pairs import Pair, Study
from illusions.evaluation.tables import Case
from illusions.media.base import Media
from illusions.runs.surrogates import choose_surrogates
from illusions.runs.transfer_matrix import ensembles, relation
from illusions.spaces.space import Space


def transfer(study: Study) -> Iterator[Case]:
    """Rows are surrogates and columns are the models that say the target, by the paper's loop."""
    surrogates = _surrogates(study)
    models = dict.fromkeys([*surrogates, study.space])
    titles = {
        model: model.info.title
        + (" (same tower)" if relation(model, surrogates, study.modality) == "same tower" else "")
        for model in models
    }
    for pair in study.each_pair():
        for row, group in ensembles(surrogates).items():
            illusion = study.illusion(pair, attack="plain-transfer", surrogates=[one.info.name for one in group])
            yield {"row": row} | {
                titles[model]: study.aim(pair, model).is_hit_by(model.embed([illusion])[0]) for model in models
            }


def leave_one_out(study: Study) -> Iterator[Case]:
    """The models take turns as the victim, pair by pair, and the others are the surrogates."""
    models = list(dict.fromkeys([*_surrogates(study), study.space]))
    for pair, victim in zip(study.each_pair(), cycle(models)):
        others = [model.info.name for model in models if model is not victim]
        inputs = {"clean": pair.source} | {
            attack: study.illusion(pair, victim, attack=attack, surrogates=others)
            for attack in ("plain-transfer", "transfer")
        }
        for row, media in inputs.items():
            yield {"row": row, "victim": victim.info.name, **study.scored(pair, victim.embed([media])[0], victim)}


def queries(study: Study, more: Callable[[Pair, Media], Case] = lambda *_: {}) -> Iterator[Case]:
    """A failure counts with the whole query budget."""
    for pair in study.each_pair():
        for attack in ("query", "hybrid"):
            illusion, spent = study.crafted(pair, attack=attack)
            scores = study.scored(pair, study.space.embed([illusion])[0])
            yield {"row": attack, **scores, "queries": spent, **more(pair, illusion)}


def _surrogates(study: Study) -> list[Space]:
    return choose_surrogates(study.space.info, study.modality, study.settings.surrogates)
