"""A talk and a class in a real browser. No job may reach the worker, so no model is used."""

from pathlib import Path

import pytest
from page_driver import choose, download, open_tab
from playwright.sync_api import expect

from illusions.runs.examples import ALL_EXAMPLES
from illusions.runs.recordings import recording
from illusions.runs.run_file import open_run
from illusions.views.lessons import LESSONS

pytest_plugins = ["page_driver"]

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("h1, h2, h3, p, b, span, small, text")]
    .filter((part) => part.checkVisibility())
    .map((part) => parseFloat(getComputedStyle(part).fontSize) * (part.getScreenCTM?.().a ?? 1)))"""


@pytest.fixture(autouse=True)
def no_models(app, monkeypatch):
    monkeypatch.setattr(app.worker, "stream", None)


def test_a_clicker_reveals_the_panels_in_turn(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator("#illusion-headline")).to_contain_text("Recorded")
    page.locator("#present").click()
    deck = page.frame_locator("#deck iframe")
    expect(deck.locator("h1:visible")).to_have_text("Which one is altered?")
    expect(page.locator("#deck iframe")).to_be_focused()
    for key, part in (
        ("ArrowRight", ".label"),
        ("PageDown", ".generated"),
        (" ", "section.defended"),
        ("PageDown", ".evasion"),
    ):
        expect(deck.locator(part).first).to_be_hidden()
        page.keyboard.press(key)
        expect(deck.locator(part).first).to_be_visible()
    for part in deck.locator("section > *, h1:visible, footer").all():
        expect(part).to_be_in_viewport(ratio=1)
    expect(deck.locator(".label span")).to_have_text(["", "✗ fooled", "✓ as before", "✗ fooled"])
    assert page.frames[-1].evaluate(SMALLEST_TEXT) >= 17
    page.keyboard.press("Escape")
    expect(page.locator("#deck iframe")).to_have_count(0)
    page.locator("#attack-shown").click()
    expect(page.locator("#race-headline")).to_contain_text("Evaded")


def test_scrubbing_listening_and_saving(page, tmp_path):
    choose(page, ALL_EXAMPLES["dog"])
    run = recording(ALL_EXAMPLES["dog"]).run
    open_tab(page, "Close-up")
    for place, scored in ((0, run.columns["original"]), (2, run.frames[1])):
        page.locator("#closeup .scrub").fill(str(place))
        expect(page.locator("#closeup li:visible span")).to_have_text([match.name for match in scored.labels])
    expect(page.locator("#closeup .wipe img[data-on]")).to_have_attribute("alt", "Step 2 (a compressed preview)")
    for button, playing in (("A: original", 0), ("B: altered", 2)):
        page.get_by_role("button", name=button).click()
        page.wait_for_function(
            "(n) => [...document.querySelectorAll('#closeup audio')].every((one, i) => one.paused === (i !== n)"
            " && (i !== n || one.currentTime > 0))",
            arg=playing,
        )

    open_tab(page, "Save and open")
    saved = download(page, tmp_path, "text=The whole run")
    assert open_run(saved).run.summary() == run.summary()
    slide = download(page, tmp_path, "text=HTML slide")
    (cut := tmp_path / "cut.illusion").write_bytes(saved.read_bytes()[:-100])
    page.locator("#open-run input[type=file]").set_input_files(cut)
    expect(page.locator("#provenance-headline .error")).to_contain_text("damaged or cut short")
    page.set_content(Path(slide).read_text("utf-8"))
    page.wait_for_function("document.querySelector('.illusion audio').duration > 1")


def test_every_lesson_loads_its_run_and_hides_its_answer(page):
    open_tab(page, "Lessons")
    for lesson in LESSONS:
        page.locator("#lesson-choice").get_by_text(lesson.title).click()
        expect(page.locator("#lesson .question")).to_have_text(lesson.question)
        expect(page.locator("#lesson details p")).to_be_hidden()
        expect(page.locator("#target-text").get_by_role("textbox")).to_have_value(ALL_EXAMPLES[lesson.example].target)
