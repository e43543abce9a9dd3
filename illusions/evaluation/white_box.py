"""Zero-shot labels, alignment and fidelity of white-box illusions at one budget."""

from collections.abc import Iterator

from illusions.evaluation.pairs import Study
from illusions.evaluation.tables import Case
from illusions.media.quality import fidelity


def white_box(study: Study) -> Iterator[Case]:
    for pair in study.each_pair():
        illusion = study.illusion(pair)
        clean, attacked = study.space.embed([pair.source, illusion])
        yield {"row": "clean", **study.scored(pair, clean)}
        quality = {name: value for name, value in fidelity(pair.source, illusion).items() if value is not None}
        yield {"row": "illusion", **study.scored(pair, attacked), **quality}
