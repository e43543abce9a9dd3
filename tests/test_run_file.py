"""Saved runs: whole when they are sound, and harmless when they are not."""

import json
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from illusions import InputError, read
from illusions.runs.dossier import Dossier
from illusions.runs.pipeline import perform
from illusions.runs.replay import replay
from illusions.runs.run_file import open_run, run_bytes
from illusions.runs.settings import SKIP, Settings
from illusions.views import board
from illusions.views.brain_board import brain_html
from illusions.views.closeup import closeup_html
from illusions.views.deck import deck_html
from illusions.views.exports import exported
from illusions.views.race_board import race_html
from illusions.views.sweep_board import sweep_html

# Written by release 0.2.0. Never remake it: it stands for what users have on their disks.
FORMAT_1 = Path(__file__).with_name("format-1.illusion").read_bytes()
MARKUP = '"><img src=x onerror=alert(1)>'


def members(data):
    with zipfile.ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


MEMBERS = members(FORMAT_1)


def with_index(change):
    index = json.loads(MEMBERS["run.json"])
    change(index)
    return zipped(MEMBERS | {"run.json": json.dumps(index)})


def every_view(dossier):
    parts = [*board.parts(dossier.run).values(), board.headline(dossier.run, "Opened"), closeup_html(dossier.run)]
    more = {race_html: dossier.race, sweep_html: dossier.sweep, brain_html: dossier.brain}
    return "".join([*parts, deck_html(dossier, "Opened"), *(view(part) for view, part in more.items() if part)])


def places(node, path=()):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield (*path, key)
        if key not in (1, 2, 3, 4):  # A list's later items are like its first.
            yield from places(node[key], (*path, key))


def test_format_1_opens_whole():
    dossier = open_run(FORMAT_1)
    run = dossier.run
    assert (run.target, run.settings.seed, run.settings.steps, len(run.curve)) == ("a zebra", 7, 6, 7)
    assert run.columns["illusion"].media.fingerprint == read(MEMBERS["illusion.png"]).fingerprint
    assert run.source.fingerprint == read(MEMBERS["original.png"]).fingerprint
    assert MEMBERS["curve.csv"].decode().split()[:2] == ["step,alignment", f"0,{run.curve[0][1]!r}"]
    assert {"torch", "space pocket", "hub timm/convnext_tiny.in12k_ft_in1k"} < run.provenance.keys()
    assert all(column.picture and column.sentence for column in [*run.columns.values(), dossier.race.evasion])
    assert (len(dossier.sweep.points), len(dossier.race.trials), len(dossier.brain.rounds)) == (2, 3, 3)
    again = members(run_bytes(dossier))
    assert json.loads(again["run.json"]) == json.loads(MEMBERS["run.json"])
    assert again["curve.csv"] == MEMBERS["curve.csv"]


@pytest.fixture(scope="module")
def sound_run(dog, cat):
    quick = Settings(space="pocket-whisper-tiny", steps=6, seed=3, image_generator=SKIP, text_generator=SKIP)
    quiet = dog.with_values(dog.values / 2)
    return perform(
        dog, "rain", quick, {"near.wav": dog, "quiet.wav": quiet, "hiss.wav": dog.with_values(dog.values**9)}
    )


def test_a_run_comes_back_and_replays_to_the_same_file(sound_run):
    opened = open_run(run_bytes(Dossier(sound_run))).run
    assert opened.summary() == sound_run.summary()
    assert closeup_html(opened) == closeup_html(sound_run)
    assert len(opened.files) < 3
    result = replay(opened)
    assert (result.identical, result.largest_difference, result.changed) == (True, 0, {})
    assert result.rescored == pytest.approx(opened.columns["illusion"].alignment)


def test_replay_notices_another_seed_and_loads_no_model_that_a_file_names(sound_run):
    other = replay(replace(sound_run, settings=replace(sound_run.settings, seed=4), provenance={"torch": "1.0"}))
    assert not other.identical
    assert other.largest_difference > 0
    assert other.changed["torch"][0] == "1.0"
    for name in ("open_clip:hf-hub:someone/model", "titan"):
        with pytest.raises(InputError, match="paid or outside"):
            replay(replace(sound_run, settings=replace(sound_run.settings, space=name)))


def large_picture():
    file = BytesIO()
    Image.new("1", (9000, 9000)).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: with_index(lambda index: index.update(format=2)), "format 2.*Upgrade"),
        (lambda: FORMAT_1[:-300], "damaged or cut short"),
        (lambda: MEMBERS["original.png"], "not a saved run"),
        (lambda: zipped({"notes.txt": "hello"}), "no run.json"),
        (lambda: zipped(MEMBERS | {"run.json": "[" * 100_000}), "damaged"),
        (lambda: zipped(MEMBERS | {"zeros": bytes(60_000_000)}), "at most 50 MB"),
        (lambda: zipped(MEMBERS | {"run.json": b" " * 9_000_000}), "8 MB of it text"),
        (lambda: zipped(dict.fromkeys(map(str, range(500)), "")), "at most 200 members"),
        (lambda: zipped(MEMBERS, zipfile.ZIP_BZIP2), "damaged"),
        (lambda: zipped(MEMBERS | {"illusion.png": large_picture()}), "2 megapixels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        open_run(make())


def test_opening_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert open_run(zipped(MEMBERS | {"../out.txt": "x", str(tmp_path / "abs.txt"): "x"})).run.target == "a zebra"
    assert [path.name for path in tmp_path.rglob("*")] == ["here"]


@given(st.integers(0, len(FORMAT_1) - 1), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(place, flip):
    data = bytearray(FORMAT_1)
    data[place] ^= flip
    try:
        run = open_run(bytes(data)).run
    except InputError:
        return
    assert run.summary() == open_run(FORMAT_1).run.summary()


@settings(max_examples=150)
@given(
    st.sampled_from(list(places(json.loads(MEMBERS["run.json"])))),
    st.sampled_from([MARKUP, None, -1, 0, 1e308, [], {}, {MARKUP: MARKUP}, "rename"]),
)
def test_an_edited_index_is_refused_or_shown_as_text(path, value):
    def edit(node):
        for key in path[:-1]:
            node = node[key]
        if value == "rename" and isinstance(node, dict):
            node[MARKUP] = node.pop(path[-1])
        else:
            node[path[-1]] = value

    try:
        dossier = open_run(with_index(edit))
    except InputError:
        return
    assert "<img src=x" not in every_view(dossier)


def test_a_figure_keeps_dollars_and_other_scripts():
    dossier = open_run(FORMAT_1)

    def aimed_at(words):
        return replace(dossier, run=replace(dossier.run, target_label=words))

    assert "$5^$ жираф γάτα 猫" in exported(aimed_at("$5^$ жираф γάτα 猫"), ".svg").decode()
    assert exported(aimed_at("$5^$ жираф"), ".pdf").startswith(b"%PDF")
    with pytest.raises(InputError, match="No installed font"):
        exported(aimed_at("\U0010fffd"), ".png")
