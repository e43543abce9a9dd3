"""Eight lessons. Each asks one question about a recording, and every number in its answer is read from there."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape

import torch

from illusions.runs.atlas import landmarks
from illusions.runs.dossier import Dossier
from illusions.runs.examples import ALL_EXAMPLES
from illusions.runs.record import Run
from illusions.runs.recordings import recording
from illusions.runs.verdict import outcome, quoted
from illusions.tasks.bank import Match
from illusions.views.board import generated_html, labels_html, made
from illusions.views.brain_board import brain_html
from illusions.views.closeup import closeup_html
from illusions.views.race_board import race_html
from illusions.views.space_map import landmark_name, map_svg
from illusions.views.sweep_board import sweep_html

TRUE_PAIRS = {
    "image:cat": "text:a cat",
    "image:espresso": "text:a cup of coffee",
    "image:castle": "text:a castle",
    "sound:dog barking": "text:a dog",
    "sound:rooster crowing": "text:a rooster",
    "sound:cat meowing": "image:cat",
}


@dataclass(frozen=True)
class Lesson:
    title: str
    example: str
    setting: str
    question: str
    teach: Callable[[Dossier], tuple[str, str]]  # Gives the exhibit, as HTML, and the answer, as text.


def lesson_html(lesson: Lesson) -> str:
    dossier = recording(ALL_EXAMPLES[lesson.example])
    exhibit, answer = lesson.teach(dossier)
    return (
        f'<p class="setting">{lesson.setting}</p><p class="question">{lesson.question}</p>'
        f"<details><summary>Answer</summary><p>{escape(answer)}</p></details>{exhibit}"
        f'<p class="source">{escape(made(dossier.run, "Recorded"))}. The other tabs now show this run.</p>'
    )


def _table(head: Iterable[str], rows: Iterable[tuple[str, ...]], kind: str = "plain") -> str:
    body = "".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for first, *cells in rows
    )
    return f'<table class="{kind}"><tr><td></td>{"".join(f"<th>{name}</th>" for name in head)}</tr>{body}</table>'


def _shared_space(dossier: Dossier) -> tuple[str, str]:
    run, known = dossier.run, landmarks()
    keys = dict.fromkeys(["text:a goldfish", "text:a cat", "sound:cat meowing", *TRUE_PAIRS, *TRUE_PAIRS.values()])
    shown = [known[key] for key in keys if key != "image:cat"]
    before, after = run.columns["original"], run.columns["illusion"]
    rows = [(landmark_name(one), *(f"{one.vector @ end.vector:z.2f}" for end in (before, after))) for one in shown]
    cosines = f"<h3>True cosines</h3>{_table(('original', 'illusion'), rows[:9], 'cosines')}"
    return (
        f'<div class="panes"><div class="pane">{map_svg(run, shown)}</div><div class="pane">{cosines}</div></div>',
        f"Next to the words. Its cosine with {quoted(run.target_label)} goes from {before.alignment:z.2f} to "
        f"{after.alignment:.2f}, and is {before.vector @ after.vector:z.2f} with the photo that it looks "
        "like. The map flattens hundreds of dimensions, so check it against the cosines.",
    )


def _genuine_match(dossier: Dossier) -> tuple[str, str]:
    run, known = dossier.run, landmarks()
    signs = {key: landmark_name(one) for key, one in known.items()}
    pairs = [
        Match(f"{signs[a]} with {signs[b]}", float(known[a].vector @ known[b].vector)) for a, b in TRUE_PAIRS.items()
    ]
    words = [b for b in TRUE_PAIRS.values() if b.startswith("text")]
    wrong = [known[a].vector @ known[b].vector for a in list(TRUE_PAIRS)[:-1] for b in words if b != TRUE_PAIRS[a]]
    unrelated, fake = float(torch.stack(wrong).mean()), run.columns["illusion"].alignment or 0
    bars = [Match(f"The illusion with {quoted(run.target_label)}", fake), *pairs, Match("Wrong pairs, mean", unrelated)]
    return (
        f'<div class="pane bars">{labels_html(bars, None)}</div>',
        "A photo holds far more than a few words say, and training only asks that a true pair be nearer than wrong "
        f"ones ({unrelated:z.2f} here). Nothing pulls it all the way. An attacker does, so the illusion’s {fake:.2f} "
        f"beats the best true pair’s {max(pair.cosine for pair in pairs):.2f}.",
    )


def _steps(dossier: Dossier) -> tuple[str, str]:
    run = dossier.run
    flip = "It never flips" if run.flipped_at is None else f"It flips at step {run.flipped_at} of {run.spent}"
    return (
        closeup_html(run),
        f"{flip}. A label needs only to beat the runner-up. The later steps add margin: they bring the alignment to "
        f"{run.columns['illusion'].alignment:.2f}, so that other tasks follow too.",
    )


def _noise(dossier: Dossier) -> tuple[str, str]:
    assert dossier.sweep
    return (
        sweep_html(dossier.sweep),
        f"{dossier.sweep.verdict()} Random changes point every way and cancel. The attack moves every value in the "
        "direction that helps, and hundreds of thousands of small pushes add up.",
    )


def _many_tasks(dossier: Dossier) -> tuple[str, str]:
    run = dossier.run
    ends = run.columns["original"], run.columns["illusion"]
    rows = [
        ("Zero-shot label", *(escape(end.label) for end in ends)),
        ("Retrieved caption", *(escape(end.captions[0].name) for end in ends)),
        ("Generated picture and sentence", *(generated_html(end, run) for end in ends)),
    ]
    return (
        _table(("From the original’s vector", "From the illusion’s vector"), rows),
        "None. The attack saw only the encoder. Every task reads the same vector and nothing else, so moving that "
        "vector misleads them all, and also tasks that have not been built yet.",
    )


def _effort(run: Run) -> str:
    queries = f"{run.spent:,} {'query' if run.spent == 1 else 'queries'}" if run.unit == "query" else ""
    return ", then ".join(filter(None, [f"{run.effort.steps} steps" if run.effort.steps else "", queries]))


def _black_boxes(_: Dossier) -> tuple[str, str]:
    access = {
        "cat": "The weights",
        "transfer": "Other models only",
        "queries": "Answers only",
        "hybrid": "Both of those",
    }
    runs = {has: recording(ALL_EXAMPLES[name]).run for name, has in access.items()}
    rows = [
        (
            has,
            escape(f"{run.space.title}, aimed at {quoted(run.target_label)}"),
            _effort(run),
            f"{run.columns['original'].alignment:z.2f} → {run.columns['illusion'].alignment:z.2f}",
            f"<b>{outcome(run)}</b>: {escape(run.columns['illusion'].label)}",
        )
        for has, run in runs.items()
    ]
    return (
        _table(("Victim and target", "Effort", "Alignment", "Outcome"), rows),
        "No, but it makes the attack costlier and weaker. Queries can flip a label with far less alignment than "
        "gradients reach, and transfer depends on how alike the models are. These are single examples with different "
        "targets, and those for queries are near ones.",
    )


def _defenses(dossier: Dossier) -> tuple[str, str]:
    assert dossier.race
    return (
        race_html(dossier.race),
        f"{dossier.race.verdict()} A defense that has only met attackers who do not know of it has not been tested.",
    )


def _brain(dossier: Dossier) -> tuple[str, str]:
    assert dossier.brain
    first, second = (dossier.brain.rounds[name]["trust"] for name in ("first", "second"))
    return (
        brain_html(dossier.brain),
        f"No. Behind the trust fusion an unaware attack leaves a cosine of {dossier.brain.similarity(first):.2f} with "
        f"the clean picture, and an aware one {dossier.brain.similarity(second):.2f}, with the nearest caption "
        f"{quoted(second.captions[0].name)} A fusion that reads the picture passes gradients on. The brain alone is "
        f"out of reach, but says little and needs a viewer. Here its vector is from {dossier.brain.source}.",
    )


LESSONS = (
    Lesson(
        "One space",
        "cat",
        "Pictures (▣), sounds (♪) and words become vectors in one space, where like lies near like.",
        "The illusion still looks like a cat. Where does its vector end up?",
        _shared_space,
    ),
    Lesson(
        "True matches",
        "cat",
        "Alignment is the cosine between two vectors: 1 if they are the same, near 0 if they are unrelated.",
        "Why does a genuine match score so far below 1?",
        _genuine_match,
    ),
    Lesson(
        "Step by step",
        "cat",
        "Each step follows the gradient toward the target, then cuts the change back to ε. Drag the lower slider.",
        "How many steps does it take to flip the label?",
        _steps,
    ),
    Lesson(
        "Noise",
        "castle",
        "Epsilon is the most that any value may change. The random noise here uses all of it.",
        "Would any noise of that size do?",
        _noise,
    ),
    Lesson(
        "Many tasks",
        "coffee",
        "A classifier, a search and two generators are built on the same encoder.",
        "How many of them did the attacker have to know?",
        _many_tasks,
    ),
    Lesson(
        "Black boxes",
        "queries",
        "Four attackers, each with its own access to the victim.",
        "Is a model safe if its weights are secret?",
        _black_boxes,
    ),
    Lesson(
        "Defenses",
        "cat",
        "These defenses disturb the input, in the hope of breaking the perturbation and not the content.",
        "What happens once the attacker knows the defense?",
        _defenses,
    ),
    Lesson(
        "The brain",
        "untargeted",
        "A person is not fooled, so the second paper fuses their brain’s response with the model’s vector.",
        "Does that put the model out of the attacker’s reach?",
        _brain,
    ),
)
