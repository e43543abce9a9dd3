"""Keeps a long-running server's models within a memory limit."""

import gc

from illusions.spaces.space import Space


def evict(limit_bytes: float) -> None:
    """Unloads the spaces that were used longest ago. The one used last stays, however large."""
    spaces = sorted((space for space in Space.alive if space.loaded_bytes), key=lambda space: space.last_used)
    while len(spaces) > 1 and sum(space.loaded_bytes for space in spaces) > limit_bytes:
        spaces.pop(0).unload()
        gc.collect()
