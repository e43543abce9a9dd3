"""Where shipped files and caches live, and how a file is written."""

import os
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from platformdirs import user_cache_path, user_data_path

# A wheel has them inside the package, and a checkout beside it.
ASSETS = next(path for folder in Path(__file__).parents[:2] if (path := folder / "assets").is_dir())


def write_whole(path: Path, data: bytes) -> Path:
    """No reader meets half a file, and a full disk does not cost the file that was there."""
    unfinished = path.with_name(f".{uuid4().hex}")
    try:
        unfinished.write_bytes(data)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return path


def cache_folder(name: str) -> Path:
    """A folder of things that can be computed again."""
    folder = Path(os.environ.get("ILLUSIONS_CACHE") or user_cache_path("illusions")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def fitted(kind: str, owner: str) -> Path:
    """What was fitted for a space or an embedding: the user's own, or else the shipped one. Neither may exist."""
    own = users_fitted(kind, owner)
    return own if own.exists() else shipped(kind, owner)


def shipped(kind: str, owner: str) -> Path:
    return ASSETS / quote(owner, safe="") / f"{kind}.safetensors"


def users_fitted(kind: str, owner: str) -> Path:
    home = Path(os.environ.get("ILLUSIONS_HOME") or user_data_path("illusions"))
    return home / shipped(kind, owner).relative_to(ASSETS)


def sketch_prior(embedding: str) -> Path:
    return fitted("sketch", embedding)
