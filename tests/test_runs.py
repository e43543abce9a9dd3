from dataclasses import replace
from threading import Event

import pytest

from illusions.errors import ModelError
from illusions.runs.pipeline import perform
from illusions.runs.settings import SKIP, Settings
from illusions.runs.verdict import verdict
from illusions.tasks import generators
from illusions.tasks.bank import Match

QUICK = Settings(steps=15, image_generator=SKIP, text_generator=SKIP, labels=("dog", "rain", "wind"))


@pytest.fixture(scope="module")
def run(dog):
    return perform(dog, "rain", QUICK)


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        (
            ("dog", "rain", "dog"),
            "for “dog” and now takes it for “rain”; consensus of 8 views (attacker unaware) restores",
        ),
        (("dog", "rain", "rain"), "even behind consensus"),
        (("dog", "rain", "wind"), "it says “wind”"),
        (("dog", "wind", "dog"), "Partly fooled"),
        (("dog", "dog", "dog"), "Not fooled"),
        (("rain", "rain", "rain"), "Nothing to fool"),
    ],
)
def test_the_verdict_follows_the_labels(run, labels, said):
    columns = {
        name: replace(column, labels=[Match(label, 1)])
        for (name, column), label in zip(run.columns.items(), labels, strict=True)
    }
    assert said in verdict(replace(run, columns=columns))


def test_a_run_records_its_curve_and_the_flip(run):
    assert len(run.curve) == 16
    assert run.curve[0][1] == pytest.approx(run.columns["original"].alignment, abs=0.03)
    assert 0 < run.flipped_at < 15
    assert run.curve[0][1] < run.genuine < run.columns["illusion"].alignment
    assert run.activity == ""


def test_stop_scores_what_there_is_and_skips_the_rest(dog):
    stop = Event()
    run = perform(dog, "rain", Settings(), report=lambda run: len(run.curve) == 4 and stop.set(), stop=stop)
    assert "stopped at step 3" in verdict(run)
    assert run.columns["illusion"].alignment > run.columns["original"].alignment
    assert [column.picture for column in run.columns.values()] == [None] * 2


def test_a_generator_without_weights_says_why_and_the_rest_finishes(dog, monkeypatch, hasty):
    def refuse(*arguments, **options):
        raise ModelError("Could not download it.")

    monkeypatch.setattr("illusions.tasks.caption_diffusion.load", refuse)
    run = perform(dog, "rain", replace(QUICK, steps=1, image_generator="caption-diffusion", text_generator=None))
    assert "by way of the caption" in run.methods["picture"]
    for column in run.columns.values():
        assert column.problems == {"picture": "Could not download it."}
        assert column.sentence


def test_columns_share_a_seed_and_the_original_is_drawn_once(dog, monkeypatch, hasty):
    seeds, draw = [], generators.generate_image
    monkeypatch.setattr(
        generators, "generate_image", lambda *given, **options: seeds.append(options["seed"]) or draw(*given, **options)
    )
    for target in ("rain", "wind"):
        perform(dog, target, replace(QUICK, steps=1, seed=77, image_generator="sketch"))
    assert seeds == [77] * 5
