"""The page in a real browser, on Pocket's real weights."""

import base64
import re
from pathlib import Path

from page_driver import PATIENCE, choose, download, finish, open_tab, set_option, skip_generators, upload
from playwright.sync_api import expect
from test_sounds import encoded, tone

from illusions import defend, read
from illusions.runs import examples

pytest_plugins = ["page_driver"]


def assert_whole_board(page, pocket, file, media_tag, target):
    served = page.locator(f"#input-illusion {media_tag}").get_attribute("src").partition(",")[2]
    assert base64.b64decode(served) == file.read_bytes()
    vector, goal = pocket.embed([read(file), target])
    expect(page.locator("#curve")).to_contain_text(f"saved file {vector @ goal:.2f}")
    expect(page.locator("#curve")).to_contain_text(re.compile("genuine match.*"))
    expect(page.locator("#curve")).to_contain_text("label flips at step")
    for column in ("original", "illusion", "defended"):
        expect(page.locator(f"#labels-{column} li")).to_have_count(5)
        for part in (
            f"#input-{column} img",
            f"#generated-{column} img",
            f"#generated-{column} .sentence",
            f"#retrieved-{column} p",
        ):
            expect(page.locator(part).first).to_be_in_viewport(ratio=1)


def test_a_picture_run_and_its_file_uploaded_again(page, pocket, tmp_path):
    expect(page.locator("#source-picture img")).to_be_visible()
    set_option(page, "Space and attack", "Steps", "12")
    page.locator("#run").click()
    assert finish(page).startswith("Fooled")
    file = download(page, tmp_path)
    assert_whole_board(page, pocket, file, "img", "a goldfish")
    expect(page.locator("#noise")).to_contain_text("PSNR")
    labels = page.locator("#labels-illusion").inner_text()

    upload(page, "source-picture", file)
    page.locator("#epsilon input").fill("0")
    skip_generators(page)
    page.locator("#run").click()
    assert finish(page).startswith("Unchanged")
    assert page.locator("#labels-original").inner_text() == labels


def test_a_sound_run_from_an_example(page, pocket, tmp_path):
    choose(page, examples.ALL_EXAMPLES["music"])
    set_option(page, "Space and attack", "Steps", "20")
    page.locator("#run").click()
    assert finish(page).startswith("Fooled")
    expect(page.locator("#epsilon input")).to_have_value("0.005")
    assert_whole_board(page, pocket, download(page, tmp_path), "audio", read(examples.CAT.path))
    expect(page.locator("#noise")).to_contain_text("SNR")


def test_stop_keeps_a_result_and_bad_input_loses_nothing(page, tmp_path):
    markup = "<img src=x> ${1+1} {{fish}}"
    upload(page, "source-picture", Path(__file__).with_name("cat.heic"))
    expect(page.locator("#source-picture img")).to_have_js_property("naturalWidth", 96)
    page.locator("#target-text").get_by_role("textbox").fill(markup)
    set_option(page, "Space and attack", "Steps", "5000")
    page.locator("#run").click()
    expect(page.locator("#illusion-headline small")).to_contain_text(re.compile(r"step \d\d"), timeout=PATIENCE)
    page.locator("#stop").click()
    expect(page.locator("#illusion-headline .done")).to_contain_text("stopped at step", timeout=PATIENCE)
    expect(page.locator("#head-illusion")).to_contain_text(markup)
    labels = page.locator("#labels-illusion").inner_text()

    (tmp_path / "cut.jpg").write_bytes(examples.CAT.path.read_bytes()[:3000])
    upload(page, "source-picture", tmp_path / "cut.jpg")
    page.locator("#run").click()
    expect(page.locator("#illusion-headline .error")).to_contain_text("Source: The file is damaged or cut short")
    expect(page.locator("#target-text").get_by_role("textbox")).to_have_value(markup)
    assert page.locator("#labels-illusion").inner_text() == labels
    expect(page.locator("#download")).to_be_enabled()


def test_a_webm_sound_is_taken_though_browsers_call_it_video(page, tmp_path):
    (tmp_path / "memo.webm").write_bytes(encoded(tone(1), "webm", "libopus"))
    page.locator("#source-kind").get_by_label("Sound").click()
    upload(page, "source-sound", tmp_path / "memo.webm")
    page.locator("#epsilon input").fill("0")
    skip_generators(page)
    page.locator("#run").click()
    assert finish(page).startswith("Unchanged")


def test_the_page_offers_only_what_a_space_has(page):
    page.get_by_role("button", name="Space and attack").click()
    page.get_by_label("Space (download size)").click()
    page.get_by_role("option", name="CLAP").click()
    expect(page.locator("#source-kind label")).to_have_text(["Sound"])
    expect(page.locator("#examples button:visible")).to_have_count(2)
    page.get_by_label("Space (download size)").click()
    expect(page.get_by_role("option", name="ImageBind")).to_be_visible()
    expect(page.get_by_role("option", name="Titan")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("button", name=re.compile("^Defense")).click()
    expect(page.get_by_label("Opus codec")).to_be_visible()
    expect(page.get_by_label("JPEG")).to_have_count(0)


def test_one_click_attacks_the_defense(page, pocket, tmp_path):
    skip_generators(page)
    page.locator("#epsilon input").fill("16/255")
    set_option(page, "Space and attack", "Steps", "30")
    page.get_by_role("button", name=re.compile("^Defense")).click()
    page.get_by_label("JPEG", exact=True).click()
    page.get_by_label("JPEG quality").fill("25")
    page.locator("#run").click()
    assert "attacker unaware" in finish(page)
    expect(page.locator("#input-defended")).to_contain_text("Original, defended:")
    page.locator("#attack-shown").click()
    assert finish(page, "#race-headline").startswith("Evaded")
    row = page.locator("#race tr", has_text="JPEG at quality 25")
    expect(row.locator("td small")).to_have_text(["attacker unaware", "attacker aware"])
    expect(page.locator("#race")).to_contain_text("Really changed")
    aware = read(download(page, tmp_path, "#aware-download"))
    assert defend(pocket, aware, "jpeg", quality=25) @ pocket.embed(["a goldfish"])[0] > 0.5


def test_the_transfer_matrix(page):
    set_option(page, "Space and attack", "Steps", "4")
    for surrogate in ("Pocket ResNet-18 (", "Pocket ("):
        page.get_by_label("Surrogates").click()
        page.get_by_role("option", name=surrogate).click()
        page.get_by_label("Steps", exact=True).focus()
        expect(page.get_by_role("option")).to_have_count(0)
    open_tab(page, "Transfer")
    page.locator("#fill-matrix").click()
    assert "itself a surrogate" in finish(page, "#matrix-headline")
    expect(page.locator("#matrix th[scope=row]")).to_have_text(["No attack", "Pocket ResNet-18", "Pocket", "Ensemble"])
    expect(page.locator("#matrix td b")).to_have_count(8)


def test_the_brain_tab_names_its_source(page):
    skip_generators(page)
    page.get_by_role("button", name="Space and attack").click()
    choose(page, examples.ALL_EXAMPLES["untargeted"])
    expect(page.get_by_label("Attack", exact=True)).to_have_value("Untargeted PGD")
    page.locator("#run").click()
    assert finish(page).startswith("Fooled")
    expect(page.locator("#head-illusion")).to_contain_text("pushed away from “a cat”")
    open_tab(page, "Brain")
    page.get_by_label("The picture, in a sentence").fill("a cat")
    page.locator("#brain-defend").click()
    assert re.fullmatch(r"Held \(attacker unaware\).*a stand-in, not a recording\.", finish(page, "#brain-headline"))
    expect(page.locator("#brain p.label")).to_have_count(8)


def test_a_sweep_and_a_checked_file(page, tmp_path):
    file = download(page, tmp_path)
    open_tab(page, "Check a file")
    page.get_by_label("Measure its alignment with").fill("a goldfish")
    page.locator("#check-file input[type=file]").set_input_files(file)
    assert re.search("for “a goldfish”. Detector: flagged", finish(page, "#checked-headline"))
    expect(page.locator("#checked")).to_contain_text("Alignment with “a goldfish”: 0.9")

    open_tab(page, "Save and open")
    page.locator("#open-run input[type=file]").set_input_files(Path(__file__).with_name("format-1.illusion"))
    expect(page.locator("#illusion-headline")).to_contain_text("Opened from a file")
    open_tab(page, "Sweep")
    expect(page.locator("#sweep-headline")).to_contain_text("Opened from a file")
    for budgets, said in (("1/255 " * 17, "at most 16 budgets"), ("8/255", "succeeds from ε = 8/255")):
        page.get_by_placeholder("Budgets").fill(budgets)
        page.locator("#start-sweep").click()
        expect(page.locator("#sweep-headline p")).to_contain_text(said, timeout=PATIENCE)
    expect(page.locator("#sweep-headline .done small")).to_be_empty()
