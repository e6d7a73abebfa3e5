"""Runs jobs in worker processes on this machine. They share one copy of the data."""

import contextlib
import math
import queue
import signal
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autoens.fitting import Job, Result, Workload
from autoens.plugin import Learner
from autoens.workers import forking, memory, sharing
from autoens.workers.child import Child

WATCH_SECONDS = 0.05
STALL_SECONDS = 60.0
"""A job with no time limit counts as hung when it has used no processor time for this long."""


@dataclass
class Duty:
    ticket: int
    timed: bool
    started: float = field(default_factory=time.monotonic)
    checked: float = field(default_factory=time.monotonic)
    verdict: str | None = None
    """Why the watch ended the worker, if it did."""


class ProcessPool:
    def __init__(self, size: int, scratch: Path) -> None:
        self.size = size
        self._data = scratch / "workload"
        self._workload: Workload | None = None
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # A new interpreter has its imports to do meanwhile. A fork waits, and so inherits the data.
        self._idle = [] if forking.can_fork() else [self._start_worker() for _ in range(size)]
        self._running: dict[Child, Duty] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()

    def load(self, workload: Workload, learners: Sequence[Learner] = ()) -> None:
        self._workload, total = workload, memory.for_jobs()
        self.size = min(self.size, memory.workers_that_fit(workload, total))
        while len(self._idle) > self.size:
            self._idle.pop().kill()
        forking.import_for_forks(module for learner in learners for module in learner.requires)
        self.attach(self._data, total)

    def attach(self, data: Path, total_memory: float) -> None:
        """Work from data in this file, in this many bytes for all workers together."""
        self._data, self._memory = data, total_memory
        for worker in self._idle:
            self._brief(worker)
        forking.start_thread(self._watch)  # Memory can run out while the caller is busy scoring.

    def affordable(self, job: Job) -> float:
        assert self._workload
        return memory.affordable(self._workload, job, self._memory / self.size)

    def submit(self, ticket: int, job: Job) -> None:
        if not self._idle:
            self._idle.append(self._start_worker())
            self._brief(self._idle[0])
        worker = self._idle.pop()
        with self._lock:
            self._running[worker] = Duty(ticket, math.isfinite(job.seconds))
        try:
            worker.send(job)
        except Exception as error:  # Pickling can raise anything.
            self._inbox.put((worker, Result(0.0, error=f"the learner cannot be sent to a worker: {error}")))

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        results: list[tuple[int, Result]] = []
        with contextlib.suppress(queue.Empty):
            while True:
                worker, result = self._inbox.get(timeout=0 if results else timeout)
                if duty := self._release(worker):
                    if result and not duty.verdict:
                        self._idle.append(worker)
                    results.append((duty.ticket, result or _death_of(worker, duty)))
                elif worker in self._idle:
                    self._idle.remove(worker)
                    worker.kill()
        return results

    def cancel(self, ticket: int) -> None:
        (worker,) = (worker for worker, duty in self._running.items() if duty.ticket == ticket)
        self._release(worker)
        worker.kill()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            for worker in (*self._idle, *self._running):
                worker.kill()
            self._idle, self._running = [], {}

    def _start_worker(self) -> Child:
        return Child("autoens.workers.serve", self._inbox, inherited=(self._workload,))

    def _brief(self, worker: Child) -> None:
        if self._workload and not worker.is_fork and not self._data.exists():
            sharing.write(self._workload, self._data)
        worker.send((self._data, self._memory / self.size))

    def _release(self, worker: Child) -> Duty | None:
        """Take a worker out of the watch's reach."""
        with self._lock:
            return self._running.pop(worker, None)

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_SECONDS):
            with self._lock:
                self._end_the_largest_if_short_of_memory()
                self._end_the_stalled()

    def _end_the_largest_if_short_of_memory(self) -> None:
        held = {worker: worker.private_bytes() for worker in self._running}
        largest, share = max(held, key=held.__getitem__, default=None), self._memory / self.size
        if not largest or held[largest] <= share:
            return
        # A worker may use more than its share for as long as nobody else needs the room.
        total = sum(held.values()) + sum(worker.private_bytes() for worker in list(self._idle))
        if total > self._memory or memory.available() < 0.1 * self._memory:
            sizes = f"{held[largest] / 1e6:,.0f} MB, and its share is {share / 1e6:,.0f} MB"
            self._end(largest, f"out of memory: the worker took {sizes}")

    def _end_the_stalled(self) -> None:
        for worker, duty in self._running.items():
            if not duty.timed and time.monotonic() - duty.checked > STALL_SECONDS:
                duty.checked = time.monotonic()
                if not worker.has_worked(or_descendants=True):
                    self._end(worker, f"no answer, and no sign of work for {STALL_SECONDS:.0f} s")

    def _end(self, worker: Child, verdict: str) -> None:
        self._running[worker].verdict = verdict
        worker.kill()


def _death_of(worker: Child, duty: Duty) -> Result:
    worker.kill()
    code = worker.process.returncode or 0
    cause = (
        f"was ended by signal {-code} ({signal.strsignal(-code)})"
        if code < 0
        else f"exited with status {code}"
    )
    hint = ", perhaps for lack of memory" if code == -9 else ""
    return Result(time.monotonic() - duty.started, error=duty.verdict or f"the worker {cause}{hint}")
