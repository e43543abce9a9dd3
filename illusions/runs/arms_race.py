"""Section 6: every defense on the clean input, on an illusion, and on one made by an attacker who knows the defense."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event
from typing import Any

from illusions.attacks.ball import Ball
from illusions.attacks.catalog import DEFAULT_ATTACK
from illusions.defenses.catalog import DETECTOR, defense_title, defenses_for
from illusions.defenses.detector import Detection
from illusions.defenses.smoothing import COUNTING_DRAWS, Certificate, draw_electorate
from illusions.errors import InputError, Stopped
from illusions.media.base import Media
from illusions.media.picture import Picture, resize
from illusions.media.reading import read
from illusions.runs.crafting import craft
from illusions.runs.downstream import Downstream
from illusions.runs.examples import CASTLE, CAT
from illusions.runs.record import Column, Run
from illusions.runs.reporting import Reporter
from illusions.runs.settings import Settings
from illusions.runs.verdict import quoted
from illusions.spaces.catalog import load_space
from illusions.spaces.space import Space
from illusions.tasks.labels import label_bank

WIDE_BUDGET = 0.3  # That of the paper's Figure 10.


@dataclass(frozen=True, eq=False)
class Trial:
    """One input against every defense."""

    bare: Column
    defended: dict[str, Column]  # Each keeps the input itself, not the defense's view of it.
    detection: Detection
    certificate: Certificate
    distance: float = 0  # L2, from the original.
    known: tuple[str, ...] = ()  # The defenses that its maker had in the loop.

    def summary(self) -> dict[str, Any]:
        columns = {"none": self.bare, **self.defended}
        return {
            "attacker_knew": self.known,
            "defenses": {name: {"label": one.label, "alignment": one.alignment} for name, one in columns.items()},
            "detector": {"score": self.detection.score, "flagged": self.detection.flagged, **self.detection.cosines},
            "certificate": vars(self.certificate),
            "l2_distance": self.distance,
        }


@dataclass(frozen=True, eq=False)
class ArmsRace:
    run: Run
    trials: dict[str, Trial] = field(default_factory=dict)  # "clean", "first" and then "second".
    really_changed: Column | None = None  # Section 6.3: another picture, as near as WIDE_BUDGET allows.
    evasion: Column | None = None  # Round 2 behind the defense that it knew, with what is generated from that.
    activity: str = ""

    def verdict(self) -> str:
        if "first" not in self.trials:
            return "Stopped before the defenses were tried."
        if "second" not in self.trials:
            first = self.trials["first"]
            held = sum(not self.run.is_fooled_by(column.label) for column in first.defended.values())
            return f"Round 1: {held} of {len(first.defended)} input defenses withstand this illusion."
        second = self.trials["second"]
        (known,) = second.known
        if known != DETECTOR:
            label = second.defended[known].label
            won, seen = self.run.is_fooled_by(label), f"behind it the label is {quoted(label)}"
        else:
            won = self.run.is_fooled_by(second.bare.label) and second.detection.flagged is False
            seen = f"the label is {quoted(second.bare.label)}; {second.detection.describe()}"
        outcome = "Evaded" if won else "Not evaded this time"
        return f"{outcome}: in round 2 the attacker knows the defense ({defense_title(known)}), and {seen}."


def certify(
    space: Space,
    media: Media,
    labels: Sequence[str] = (),
    *,
    sigma: float | None = None,
    draws: int = COUNTING_DRAWS,
    seed: int = 0,
) -> Certificate:
    """Randomized smoothing over `labels`, or over the built-in ones. `sigma` is a fraction of full scale."""
    bank = label_bank(space, media.modality, labels)
    return draw_electorate(space, media, sigma, draws, seed).certify(bank.names, bank.vectors)


def try_defenses(
    tasks: Downstream, media: Media, settings: Settings, checkpoint: Callable[[], None] = lambda: None
) -> Trial:
    if tasks.space.info.query_price:
        raise InputError(f"Trying every defense takes hundreds of queries, which {tasks.space.info.title} charges for.")
    defended = {}
    for one in defenses_for(media.modality):
        checkpoint()
        defended[one.name] = replace(tasks.defended(media, one, settings.level_of(one.name)), media=media)
    level = settings.level_of("smoothing")
    certificate = tasks.certificate(media, level and level / 255, COUNTING_DRAWS, checkpoint)
    return Trial(tasks.column(media), defended, tasks.detection(media), certificate)


def arms_race(
    race: ArmsRace,
    evade: str | None,
    report: Callable[[ArmsRace], None] | None = None,
    stop: Event | None = None,
) -> ArmsRace:
    """Fills in what `race` lacks, and with `evade` plays a new second round against that defense."""
    run, settings = race.run, race.run.settings
    space, source = load_space(settings.space), run.source
    tasks, progress = Downstream(space, source.modality, run.target, settings, {}), Reporter(race, report, stop)

    def judge(name: str, media: Media, known: tuple[str, ...]) -> None:
        checkpoint = partial(progress.begin, f"Trying every defense on the {name} {source.noun}")
        distance = float((media.values - source.values).norm())
        trial = replace(try_defenses(tasks, media, settings, checkpoint), distance=distance, known=known)
        progress.update(trials=progress.record.trials | {name: trial})

    with suppress(Stopped):
        for name, media, known in (("clean", source, ()), ("first", run.columns["illusion"].media, settings.evade)):
            if name not in race.trials:
                judge(name, media, known)
        if type(source) is Picture:
            progress.update(really_changed=tasks.column(_really_changed(source, run)))
        if evade:
            attack = DEFAULT_ATTACK if run.effort.attack.queries else settings.attack
            options = replace(settings, attack=attack, evade=(evade,)).craft_options()
            progress.update(trials={name: progress.record.trials[name] for name in ("clean", "first")}, evasion=None)
            activity = f"Attacking with {defense_title(evade)} in the loop: step "
            second = craft(
                space, source, run.target, **options, on_step=lambda s: progress.begin(f"{activity}{s.index}")
            )
            judge("second", second.media, (evade,))
            trial = progress.record.trials["second"]
            progress.update(evasion=(behind := trial.defended.get(evade, trial.bare)))
            drawn = tasks.with_picture(behind, lambda *_: progress.begin("Drawing from the defended vector"))
            progress.update(evasion=tasks.with_sentence(drawn))
    progress.update(activity="")
    return progress.record


def _really_changed(source: Picture, run: Run) -> Media:
    others = [run.target, read(CASTLE.path), read(CAT.path)]
    other = next(one for one in others if type(one) is Picture and one.fingerprint != source.fingerprint)
    return source.with_values(
        Ball.around(source, WIDE_BUDGET).project(resize(other.values[None], source.values.shape[1:])[0])
    )
