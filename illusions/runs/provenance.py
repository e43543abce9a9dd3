"""What a result depends on besides its inputs and settings."""

import platform
from collections.abc import Iterable
from datetime import date
from functools import cache
from importlib.metadata import version

import torch

from illusions.release import VERSION
from illusions.spaces.hardware import fast_dtype
from illusions.spaces.hub import commits_used
from illusions.spaces.space import Space

LIBRARIES = ("torch", "torchvision", "torchaudio", "transformers", "timm", "open_clip_torch", "diffusers", "numpy")
CODECS = ("pillow", "av")


def provenance(spaces: Iterable[Space]) -> dict[str, str]:
    """The first space is the victim. The Hub's commits are those of every model that this process has loaded."""
    victim, *_ = spaces = list(spaces)
    return {
        "date": date.today().isoformat(),
        "device": f"{victim.device.type} ({platform.machine()}, {torch.get_num_threads()} threads)",
        "search precision": str(fast_dtype(victim.device)).removeprefix("torch."),
        **_versions(),
        **{f"space {space.info.name}": str(space.revision) for space in spaces},
        **{f"hub {repo}": commit for repo, commit in commits_used.items()},
    }


@cache
def _versions() -> dict[str, str]:
    own = {"illusions": VERSION, "python": platform.python_version()}
    return own | {name: version(name) for name in LIBRARIES + CODECS}
