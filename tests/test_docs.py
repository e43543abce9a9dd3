"""Runs the docs' examples with a light picture tower and a few steps, and checks the docs' links."""

import os
import re
import shutil
from collections import OrderedDict
from dataclasses import replace

import pytest
import typer
from doc_examples import PAGES, blocks, commands, lay_out_files, run_command

from illusions import cli
from illusions.evaluation import speed
from illusions.runs import crafting, downstream
from illusions.spaces import catalog
from illusions.spaces.space import Space

pytest_plugins = ["page_driver"]

# These need a stand-in for a model or a service, so the tests that have one run them.
ELSEWHERE = {"craft_spectrogram": "test_imagebind", "--space titan": "test_titan", "import timm": "test_models_doc"}
NEEDS_DATA_SETS = ("illusions train", "--space NAME")


@pytest.fixture
def quick(monkeypatch, hasty, pocket, tmp_path_factory):
    # A copy of the cache, or the stand-in's vectors would pass for Pocket's in other tests.
    copy = shutil.copytree(os.environ["ILLUSIONS_CACHE"], tmp_path_factory.mktemp("cache"), dirs_exist_ok=True)
    monkeypatch.setenv("ILLUSIONS_CACHE", str(copy))
    monkeypatch.setattr(downstream, "_remembered", OrderedDict())
    load, plan, light = catalog._load, crafting.plan_effort, catalog.load_space("pocket-resnet18")
    towers = {"image": light.tower("image"), "sound": pocket.tower("sound"), "text": pocket.tower("text")}
    stand_in = Space(pocket.info, dict.fromkeys(towers, lambda: towers), pocket.revision)
    monkeypatch.setattr(catalog, "_load", lambda info: stand_in if info == pocket.info else load(info))
    monkeypatch.setattr(crafting, "plan_effort", lambda *given: replace(plan(*given), steps=2, queries=2))
    monkeypatch.setattr(speed, "STEP_BUDGETS", (1,))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.stem)
def test_every_example_runs(page, quick, app, tmp_path, monkeypatch):
    lay_out_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    for language, code in blocks(page):
        if any(words in code for words in ELSEWHERE):
            continue
        if language == "python":
            exec(code.replace("http://127.0.0.1:7860", app.blocks.local_url), {})
            continue
        for command in commands(code):
            if any(words in " ".join(command) for words in NEEDS_DATA_SETS):
                parse_only(command[1:])
            else:
                run_command(command)


def parse_only(arguments):
    command = typer.main.get_command(cli.app)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    assert command.make_context("illusions", arguments).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
