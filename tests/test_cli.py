import json
import shutil
import sys

import pytest
from PIL import Image

from illusions import cli, load_space
from illusions.defenses.detector import Calibration
from illusions.paths import sketch_prior
from illusions.runs import examples
from illusions.tasks.sketch_prior import Prior

QUICK = ["--image-generator", "none", "--text-generator", "none"]


@pytest.fixture
def illusions(monkeypatch, capsys):
    """Runs the command, and gives what it printed or else its complaint."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["illusions", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        printed = capsys.readouterr().out
        return exit.value.code or printed

    return run


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for sample in (examples.CASTLE, examples.HAY):
        shutil.copy(sample.path, folder)
    (folder / "metadata.csv").write_text("file_name,label\ncastle.jpg,castle\nhay.jpg,hay\n")
    return folder


def test_inspect_agrees_with_craft(illusions, tmp_path, photos, hasty):
    target = ["--target-file", examples.CASTLE.path, "--search", photos, "--json"]
    crafted = json.loads(illusions("craft", examples.DOG.path, "--out", tmp_path, "--steps", 20, *target))
    seen = json.loads(illusions("inspect", crafted["file"], *target, "--draw", tmp_path / "drawn.png"))
    assert crafted == json.loads((tmp_path / "result.json").read_text())
    assert crafted["verdict"].startswith("Fooled")
    assert seen == {"space": "pocket", "note": "", **crafted["columns"]["illusion"]}
    assert seen["files"][0]["name"] == "castle.jpg"
    assert Image.open(tmp_path / "drawn.png").tobytes() == Image.open(tmp_path / "generated-illusion.png").tobytes()


def test_earlier_results_and_inputs_are_safe(illusions, tmp_path):
    command = ["--out", tmp_path, "--steps", 1, *QUICK, "--target"]
    assert "Saved" in illusions("craft", examples.DOG.path, *command, "rain")
    before = (tmp_path / "illusion.wav").read_bytes()
    assert "--force" in illusions("craft", examples.DOG.path, *command, "wind")
    assert "replace an input" in illusions("craft", tmp_path / "illusion.wav", *command, "wind", "--force")
    assert "target is empty" in illusions("craft", examples.DOG.path, *command, " ", "--force")
    assert (tmp_path / "illusion.wav").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--epsilon", "8"], "8/255"),
        (["--defense", "opus"], "Choose from consensus, jpeg"),
        (["--space", "nowhere"], "Choose from pocket"),
        (["--space", "clap"], "no image tower"),
        (["--image-generator", "unclip"], "cannot use this vector"),
        (["--steps", "0"], "Steps must be"),
        (["--labels", "missing.txt"], "Cannot open missing.txt"),
    ],
)
def test_a_mistake_gets_a_message(illusions, tmp_path, arguments, cause):
    assert cause in illusions("craft", examples.CAT.path, "--target", "rain", "--out", tmp_path, *arguments)


def test_check_passes_on_pocket(illusions):
    findings = {finding["subject"]: finding["passed"] for finding in json.loads(illusions("check", "--json"))}
    assert findings.pop("Caption, then diffusion") is None
    assert {"cat.jpg", "dog.wav", "image attack", "sound attack", "Sketch"} < findings.keys()
    assert all(findings.values())


def test_a_prior_is_fitted_from_a_folder_and_not_replaced_unasked(illusions, photos, tmp_path, monkeypatch, pocket):
    monkeypatch.setenv("ILLUSIONS_HOME", str(tmp_path))
    (photos / "metadata.csv").unlink()
    assert "Saved" in illusions("train", "prior", photos)
    prior = Prior.load(sketch_prior("pocket"))
    assert (prior.keys @ pocket.embed(["hay", "castle"]).T).argmax(dim=0).tolist() == [1, 0]
    assert "--force" in illusions("train", "prior", photos)


def test_the_brain_defense_from_the_command_line(illusions, tmp_path):
    command = ["craft", examples.CAT.path, "--target", "a cat", "--attack", "pgd", "--steps", 2, "--out", tmp_path]
    assert "needs one of" in illusions(*command, "--arms-race", "brain")
    result = json.loads(illusions(*command, *QUICK, "--decoded", "a cat", "--arms-race", "brain", "--json"))["brain"]
    assert result["source"] == "a caption decoded from fMRI"
    assert result["first"]["trust"]["similarity"] > result["first"]["none"]["similarity"]
    assert (tmp_path / "illusion-aware.png").exists()


def test_evaluate_reports_rates_and_resumes(illusions, photos, tmp_path):
    command = ["evaluate", "white-box", photos, "--out", tmp_path, "--count", 1, "--steps", 15]
    table = illusions(*command)
    assert "| clean | 1 | 0% |" in table
    assert "| illusion | 1 | 100% | 0% |" in table
    (saved,) = (tmp_path / "illusions").glob("*.png")
    written = saved.stat().st_mtime_ns
    assert illusions(*command) == table
    assert saved.stat().st_mtime_ns == written


def test_the_arms_race_saves_both_rounds(illusions, tmp_path, hasty):
    command = ["craft", examples.DOG.path, "--space", "pocket-whisper-tiny", "--target", "rain", "--out", tmp_path]
    assert "Round 2 (attacker knew: Low-pass filter)" in illusions(
        *command, "--steps", 20, "--arms-race", "lowpass", *QUICK
    )
    rounds = json.loads((tmp_path / "result.json").read_text())["arms_race"]
    assert rounds["second"]["defenses"]["lowpass"]["alignment"] > rounds["first"]["defenses"]["lowpass"]["alignment"]
    again = ["inspect", tmp_path / "illusion-aware.wav", *command[2:6], "--defenses", "--json", *QUICK]
    assert json.loads(illusions(*again))["defenses"] == rounds["second"]["defenses"]


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("transfer", "| Pocket ResNet-18 | 1 |"),
        ("leave-one-out", "| plain-transfer | 1 |"),
        ("queries", "| hybrid | 1 |"),
        ("defense", "| unaware, behind consensus of 8 views | 1 |"),
        ("detector", "| AUC |"),
        ("smoothing", "| certified radius |"),
    ],
)
def test_each_table_can_be_measured(illusions, photos, tmp_path, table, row):
    spaces = ["--space", "pocket-hardened", "--surrogate", "pocket-resnet18"]
    assert row in illusions(
        "evaluate", table, photos, "--out", tmp_path, "--count", 1, "--steps", 2, "--queries", 3, *spaces
    )


def test_a_detector_is_calibrated_from_a_folder(illusions, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("ILLUSIONS_HOME", str(tmp_path))
    command = ["train", "detector", photos, "--space", "pocket-resnet18"]
    assert "at least 20" in illusions(*command)
    for degrees in range(18):
        Image.open(examples.HAY.path).rotate(20 * degrees).save(photos / f"{degrees}.jpg")
    assert "Saved" in illusions(*command)
    assert len(Calibration.find(load_space("pocket-resnet18"), "image").scores) == 20


def test_all_of_the_papers_tables_that_fit_a_folder(illusions, tmp_path):
    for sample in (examples.DOG, examples.MEOW):
        shutil.copy(sample.path, tmp_path)
    rows = (
        "Clips;;\r\n\r\nFile name;Label;Caption\r\ndog.wav;dog;A dog barks, twice\r\nmeow.wav;cat;A cat meows\r\n;;\r\n"
    )
    (tmp_path / "metadata.csv").write_bytes(rows.encode("utf-16"))
    command = [tmp_path, "--out", tmp_path / "out", "--space", "pocket-whisper-tiny", "--steps", 1, "--queries", 2]
    assert "is for pictures" in illusions("evaluate", "1", *command)
    printed = illusions("evaluate", "all", *command, "--count", 2, "--surrogate", "pocket-whisper-tiny")
    assert sorted(path.stem[-1] for path in (tmp_path / "out").glob("table-*.csv")) == list("34568")
    assert "| organic | 2 | 100% (34 to 100) |" in printed
    assert all(row in printed for row in ("| ε = 0.5 | 2 |", "| organic alignment |", "| aware of Opus codec | 2 |"))


def test_an_export_replaces_nothing_unasked_and_writes_all_or_none(illusions, tmp_path):
    run, figure = examples.EXAMPLES[0].recording, tmp_path / "figure.svg"
    assert "must end in" in illusions("export", run, figure, tmp_path / "figure.docx")
    assert list(tmp_path.iterdir()) == []
    figure.write_text("earlier work")
    assert "--force" in illusions("export", run, figure)
    assert figure.read_text() == "earlier work"
    illusions("export", run, figure, "--force")
    assert "a goldfish" in figure.read_text("utf-8")
