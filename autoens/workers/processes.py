"""Runs jobs in worker processes on this machine. They map one copy of the data between them."""

from __future__ import annotations

import contextlib
import queue
import time
from pathlib import Path
from typing import Any

import joblib

from autoens.fitting import Job, Result, Workload
from autoens.workers.child import Child


class ProcessPool:
    def __init__(self, size: int, scratch: Path) -> None:
        self.size = size
        self._data = scratch / "workload.joblib"
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._idle = [self._spawn() for _ in range(size)]
        self._running: dict[Child, tuple[int, float]] = {}

    def load(self, workload: Workload) -> None:
        joblib.dump(workload, self._data)
        for worker in self._idle:
            worker.send(self._data)

    def submit(self, ticket: int, job: Job) -> None:
        if not self._idle:
            self._idle.append(self._spawn())
            self._idle[0].send(self._data)
        worker = self._idle.pop()
        self._running[worker] = (ticket, time.monotonic())
        worker.send(job)

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        results: list[tuple[int, Result]] = []
        with contextlib.suppress(queue.Empty):
            while True:
                worker, result = self._inbox.get(timeout=0 if results else timeout)
                if worker in self._running:
                    ticket, started = self._running.pop(worker)
                    if result:
                        self._idle.append(worker)
                    results.append((ticket, result or _death_of(worker, time.monotonic() - started)))
                elif worker in self._idle:
                    self._idle.remove(worker)
                    worker.kill()
        return results

    def cancel(self, ticket: int) -> None:
        (worker,) = (worker for worker, (held, _) in self._running.items() if held == ticket)
        del self._running[worker]
        worker.kill()

    def close(self) -> None:
        for worker in (*self._idle, *self._running):
            worker.kill()
        self._idle, self._running = [], {}

    def _spawn(self) -> Child:
        return Child("autoens.workers.serve", self._inbox)


def _death_of(worker: Child, seconds: float) -> Result:
    worker.kill()
    code = worker.process.returncode
    cause = (
        f"was ended by signal {-code}, perhaps for lack of memory"
        if code < 0
        else f"exited with status {code}"
    )
    return Result(seconds, error=f"the worker {cause}")
