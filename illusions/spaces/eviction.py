"""Keeps a long-running server within a memory limit."""

import ctypes
import gc
import platform

from illusions.spaces.space import Space


def evict(limit_bytes: float) -> None:
    """Unloads the spaces that were used longest ago. The one used last stays, however large."""
    spaces = sorted((space for space in Space.alive if space.loaded_bytes), key=lambda space: space.last_used)
    while len(spaces) > 1 and sum(space.loaded_bytes for space in spaces) > limit_bytes:
        spaces.pop(0).unload()
        gc.collect()


def return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which comes to half a gigabyte after a few large runs."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL("libc.so.6").malloc_trim(0)
