import subprocess
import sys
import zipfile
from pathlib import Path

from huggingface_hub import metadata_load
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_every_file_and_finds_its_assets(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    for folder, home in (("illusions", tmp_path), ("assets", tmp_path / "illusions")):
        files = [path for path in (ROOT / folder).rglob("*.*") if "__pycache__" not in path.parts]
        assert [path for path in files if not (home / path.relative_to(ROOT)).exists()] == []
    assert (tmp_path / "illusions" / "py.typed").exists()
    where = [sys.executable, "-c", "from illusions.paths import ASSETS; print(ASSETS.resolve())"]
    assert Path(subprocess.check_output(where, cwd=tmp_path, text=True).strip()).samefile(tmp_path / "illusions/assets")


def test_the_repository_is_a_space():
    card = metadata_load(ROOT / "README.md")
    assert (card["sdk"], card["python_version"], card["app_file"]) == ("gradio", "3.12", "app.py")
    assert len(card["short_description"]) <= 60
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    needs = {need.name: need.specifier for need in (Requirement(line) for line in lines if not line.startswith("#"))}
    assert card["sdk_version"] in needs["gradio"]
    assert "spaces" not in needs
