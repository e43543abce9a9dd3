"""The code blocks of the docs, and running one as a reader would."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from illusions import cli
from illusions.runs import examples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "assets" / "pocket" / "README.md"]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def block_with(words):
    (code,) = [code for page in PAGES for _, code in blocks(page) if words in code]
    return code


def commands(code):
    lines = [shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()]
    return [line for line in lines if line[:1] == ["illusions"]]


def run_command(arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit:
        patch.setattr(sys, "argv", arguments)
        cli.main()
    assert not exit.value.code


def lay_out_files(folder):
    """Those that the examples name."""
    shutil.copytree(examples.CAT.path.parent, folder / "assets" / "examples")
    (folder / "my-photos").mkdir()
    for sample in (examples.CAT, examples.DOG):
        shutil.copy(sample.path, folder)
    for sample in (examples.CASTLE, examples.HAY):
        shutil.copy(sample.path, folder / "my-photos")
    (folder / "my-photos" / "metadata.csv").write_text("file_name,label\ncastle.jpg,a castle\nhay.jpg,hay\n")
