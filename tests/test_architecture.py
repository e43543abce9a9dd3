import ast
import re
import subprocess
import sys
from pathlib import Path

import illusions

PACKAGE = Path(illusions.__file__).parent
TABLE = (PACKAGE.parent / "docs" / "architecture.md").read_text("utf-8")
LAYERS = [re.findall(r"\w+", names) for names in re.findall(r"^\| (`.*?`) \|", TABLE, re.MULTILINE)]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def imports():
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom | ast.Import):
                yield part, (getattr(node, "module", None) or node.names[0].name).split(".")


def test_imports_point_one_way():
    inner = {(part, module[1]) for part, module in imports() if module[0] == "illusions"}
    assert {(part, other) for part, other in inner if other != part and RANK[other] >= RANK[part]} == set()


def test_only_the_page_knows_gradio():
    assert {part for part, module in imports() if module[0] == "gradio"} == {"ui"}


def test_the_command_line_starts_without_torch():
    subprocess.run([sys.executable, "-c", "import sys, illusions.cli; sys.exit('torch' in sys.modules)"], check=True)


def test_the_page_opens_without_the_models_libraries():
    slow = {"torchvision", "transformers", "timm", "open_clip", "diffusers"}
    program = f"import sys; from illusions.ui.page import Page; Page(); print(*sys.modules.keys() & {slow})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
