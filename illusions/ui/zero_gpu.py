"""The worker on Hugging Face's ZeroGPU, where a GPU exists only inside a forked call that is charged to the visitor."""

import math
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import spaces

from illusions.attacks.catalog import DEFAULT_QUERIES, EVASION_STEPS, find_attack
from illusions.errors import IllusionsError, ModelError
from illusions.runs.settings import SKIP
from illusions.spaces.catalog import load_space
from illusions.tasks import captioner, sketch
from illusions.tasks.bank import expire_own_vectors
from illusions.tasks.labels import imagenet_names
from illusions.ui.worker import Job, Ticket, Worker, follow

# Seconds. STEP is the slowest that was measured on an H100; the rest are estimates.
STARTING, STEP, QUERY = 15, 0.04, 0.015
GENERATING = {SKIP: 0, "sketch": 3, "concepts": 1}
GENERATING_LARGE = 20  # A diffusion model or Vicuna, which is loaded inside the call.


class ZeroGpuWorker(Worker):
    """Hugging Face keeps the line, so jobs do not wait for each other here."""

    def start(self) -> None:
        """In the main thread and before the launch, as `spaces` requires: it sets the weights aside for each fork."""
        os.environ.setdefault("ILLUSIONS_DEVICE", "cuda")
        imagenet_names()  # Or else every fork would import their library again.
        for space in map(load_space, self.host.spaces):
            for modality in space.info.modalities:
                space.tower(modality)
        if "sketch" in self.host.generators:
            sketch.critics()
        if "concepts" in self.host.generators:
            captioner.language_model()

    def _perform(self, job: Job, ticket: Ticket) -> Iterator[Any]:
        expire_own_vectors(60 * self.host.expiry_minutes)
        with TemporaryDirectory() as folder:
            go_on = Path(folder)
            try:
                for record in _on_gpu(job, go_on):
                    if isinstance(record, IllusionsError):
                        raise record
                    if ticket.stop.is_set() and go_on.exists():
                        go_on.rmdir()
                    yield record
            except IllusionsError:
                raise
            except Exception as error:  # The class depends on the version of `spaces`, which the platform chooses.
                why = re.sub("<[^>]*>", "", str(getattr(error, "message", error))).rstrip(". ")
                raise ModelError(
                    f"The shared GPU did not finish this: {why}. Recordings and lessons still work."
                ) from error


class _UntilGone(Event):
    """An Event does not cross into another process, but a folder's removal does."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def is_set(self) -> bool:
        return super().is_set() or not self.folder.exists()


def duration(job: Job, *_: object) -> int:
    """It is checked against the visitor's quota beforehand, so a lavish one would turn people away."""
    settings, attack = job.settings, find_attack(job.settings.attack)
    steps = settings.steps or max(attack.steps, EVASION_STEPS)
    attacking = STEP * steps + QUERY * (settings.queries or DEFAULT_QUERIES) * attack.queries
    chosen = (settings.image_generator, settings.text_generator)
    generating = sum(GENERATING.get(str(name), GENERATING_LARGE) for name in chosen)
    return math.ceil(STARTING + job.attacks * attacking + job.columns * generating)


@spaces.GPU(duration=duration)
def _on_gpu(job: Job, go_on: Path) -> Iterator[Any]:
    """A refusal is yielded, because `spaces` would replace a raised one with the name of its class."""
    stop = _UntilGone(go_on)
    with ThreadPoolExecutor(1) as thread:
        try:
            yield from follow(thread, job, stop)
        except IllusionsError as error:
            yield error
        finally:
            stop.set()
