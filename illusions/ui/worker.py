"""Runs the models on one thread of their own, a job at a time, so that drawing the page never holds up an attack."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import Any

import torch

from illusions.errors import IllusionsError
from illusions.runs.readiness import warm_up
from illusions.runs.settings import Settings
from illusions.spaces.eviction import evict, return_freed_memory
from illusions.tasks.bank import expire_own_vectors
from illusions.ui.host import Host

POLL_SECONDS = 0.05
REFRESH_SECONDS = 0.7  # On a laptop, the browser draws with the cores that the attack needs.
JOBS_A_VISITOR = 3


@dataclass(frozen=True)
class Job:
    work: Callable[..., object]  # Takes `report` and `stop`. It must pickle.
    settings: Settings
    attacks: int = 1  # With `columns`, how much there is to do.
    columns: int = 0  # That are generated from.


@dataclass(frozen=True)
class Waiting:
    ahead: int

    def __str__(self) -> str:
        return f"Waiting in line: {self.ahead} {'run is' if self.ahead == 1 else 'runs are'} ahead of yours."


@dataclass(eq=False)
class Ticket:
    visitor: str
    stop: Event = field(default_factory=Event)


class Worker:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._thread = ThreadPoolExecutor(1, "illusions")
        self._line: list[Ticket] = []
        self._joining = Lock()

    def start(self) -> None:
        self._keep_the_cores()
        self._thread.submit(warm_up, self.host.spaces[0])  # If it fails, the first run fails alike and says why.

    def _keep_the_cores(self) -> None:
        """Each thread that uses torch gets a team of helpers, and a second team slows the models by a quarter.

        A thread's team size is fixed when it is first read; the last size set is that of threads yet to start.
        """
        cores = torch.get_num_threads()
        self._thread.submit(torch.get_num_threads)
        self._thread.submit(torch.set_num_threads, cores).result()
        with ThreadPoolExecutor(1) as other:
            other.submit(torch.set_num_threads, 1)

    def stream(self, visitor: str, job: Job) -> Generator[Any]:
        """Yields Waiting, then some of the job's records, and always its last. Raises what the job raised."""
        with self._ticket(visitor) as ticket:
            yield from self._perform(job, ticket)

    def stop(self, visitor: str) -> None:
        for ticket in tuple(self._line):
            if ticket.visitor == visitor:
                ticket.stop.set()

    @contextmanager
    def _ticket(self, visitor: str) -> Iterator[Ticket]:
        with self._joining:
            if len(self._line) >= self.host.max_queue:
                raise IllusionsError("The queue is full. Try again soon: the recordings and lessons work meanwhile.")
            if sum(ticket.visitor == visitor for ticket in self._line) >= JOBS_A_VISITOR:
                raise IllusionsError(f"The queue is full for you, with {JOBS_A_VISITOR} runs. Wait, or press Stop.")
            self._line.append(ticket := Ticket(visitor))
        try:
            yield ticket
        finally:
            ticket.stop.set()  # The visitor may have left.
            with self._joining:
                self._line.remove(ticket)

    def _perform(self, job: Job, ticket: Ticket) -> Iterator[Any]:
        told = 0
        while ahead := self._line.index(ticket):
            if ahead != told:
                yield Waiting(told := ahead)
            if ticket.stop.wait(2 * POLL_SECONDS):
                raise IllusionsError("Stopped before it began.")
        try:
            yield from follow(self._thread, job, ticket.stop)
        finally:
            self._thread.submit(self._tidy)

    def _tidy(self) -> None:
        evict(self.host.model_memory_mb * 10**6)
        expire_own_vectors(60 * self.host.expiry_minutes)
        return_freed_memory()


def follow(thread: Executor, job: Job, stop: Event) -> Iterator[Any]:
    """Starts the job and yields its records. One that reaches a new `milestone` is not held back."""
    newest: list[Any] = [None]
    future: Future[object] = thread.submit(job.work, report=lambda record: newest.__setitem__(0, record), stop=stop)
    shown, shown_at, finished = None, 0.0, False
    while not finished:
        finished = bool(wait([future], POLL_SECONDS).done)
        record = newest[0]
        is_news = getattr(record, "milestone", None) != getattr(shown, "milestone", None)
        if record is not shown and (finished or is_news or time.monotonic() - shown_at > REFRESH_SECONDS):
            shown, shown_at = record, time.monotonic()
            yield record
            if is_news:  # One stage's leftovers would otherwise add to the next one's peak.
                return_freed_memory()
    future.result()
