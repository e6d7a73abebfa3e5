"""Runs attempts on a pool, fold by fold, and ends those that lose their race or overrun."""

import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autoens.fitting import Job, Result
from autoens.summary import Status, Trial
from autoens.workers import Pool

POLL_SECONDS = 0.2
START_UP_SECONDS = 4.0
UNTIMED_LIMIT_SECONDS = 3600.0
"""With no budget, a fit that takes this long, and a hundred times its estimate, is taken for endless."""
LEAST_SHARE_IN_MEMORY = 0.05


@dataclass(eq=False)
class Attempt:
    """One replica of a trial on its way through the folds, or through one refit."""

    trial: Trial
    job: Job
    """The job for each fold is this one, with that fold and a seed of its own."""
    folds: list[int | None]
    expected: float = 0.0
    """Seconds for one fit."""
    ends_by: float = math.inf
    heat: int = 0
    """How many folds run first. The rest follow only if `race` says so."""
    race: Callable[[Attempt], bool] = lambda attempt: True
    results: dict[int | None, Result] = field(default_factory=dict)
    started: int = 0
    seconds: float = 0.0
    status: Status | None = None
    note: str = ""

    @property
    def is_refit(self) -> bool:
        return self.folds == [None]

    @property
    def can_start_a_fold(self) -> bool:
        in_heat = len(self.results) < self.heat
        return self.status is None and self.started < (self.heat if in_heat else len(self.folds))

    @property
    def seconds_to_come(self) -> float:
        return self.expected * (len(self.folds) - len(self.results))


class Running(NamedTuple):
    attempt: Attempt
    fold: int | None
    started: float
    kill_at: float


class Runner:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.attempts: list[Attempt] = []
        self.busy_seconds = 0.0
        self._running: dict[int, Running] = {}
        self._tickets = itertools.count()

    @property
    def wants_work(self) -> bool:
        return len(self._running) < self.pool.size

    def add(self, attempt: Attempt) -> None:
        self._fit_into_memory(attempt)
        self.attempts.append(attempt)
        self._start_folds()

    def advance(self, timeout: float) -> list[Attempt]:
        """Wait up to `timeout` seconds for something to happen, and return the attempts that have ended."""
        next_kill = min((running.kill_at for running in self._running.values()), default=0.0)
        for ticket, result in self.pool.collect(max(0.0, min(timeout, next_kill - time.monotonic()))):
            self._absorb(self._running.pop(ticket), result)
        for attempt, _, started, kill_at in self._running.values():
            if attempt.status is None and time.monotonic() >= kill_at:
                out_of_time = kill_at >= attempt.ends_by
                attempt.status = "stopped" if out_of_time else "failed"
                attempt.note = (
                    "the time ran out" if out_of_time else f"no answer after {kill_at - started:.0f} s"
                )
        self._start_folds()
        return self._ended()

    def finish_all(self) -> Iterator[Attempt]:
        """Each attempt as it ends, until none is left."""
        while self.attempts:
            yield from self.advance(POLL_SECONDS)

    def stop(self, reason: str, which: Callable[[Attempt], bool] = lambda attempt: True) -> list[Attempt]:
        for attempt in filter(which, self.attempts):
            if not attempt.status:
                attempt.status, attempt.note = "stopped", reason
        return self._ended()

    def _fit_into_memory(self, attempt: Attempt) -> None:
        job = attempt.job
        share = min(self.pool.affordable(replace(job, fold=fold)) for fold in attempt.folds)
        if share >= job.fraction:
            return
        # A refit on a sample would be worse than the fold models that it replaces.
        if share < LEAST_SHARE_IN_MEMORY or attempt.is_refit:
            attempt.status = "failed"
            attempt.note = f"not started: a worker has the memory for only {share:.0%} of the rows"
        else:
            attempt.job = replace(job, fraction=share)
            attempt.note = f"fitted on {share:.0%} of the rows, which is what a worker has the memory for"

    def _absorb(self, running: Running, result: Result) -> None:
        attempt = running.attempt
        attempt.seconds += result.seconds
        self.busy_seconds += result.seconds
        if attempt.status:
            return
        if result.error:
            attempt.status, attempt.note = "failed", result.error
            return
        attempt.results[running.fold] = result
        attempt.expected = statistics.fmean(result.seconds for result in attempt.results.values())
        if len(attempt.results) == len(attempt.folds):
            attempt.status = "complete"
        elif len(attempt.results) == attempt.heat and not attempt.race(attempt):
            attempt.status = "pruned"

    def _start_folds(self) -> None:
        for attempt in self.attempts:
            while self.wants_work and attempt.can_start_a_fold:
                self._start_fold(attempt)

    def _start_fold(self, attempt: Attempt) -> None:
        now = time.monotonic()
        waves = math.ceil((len(attempt.folds) - attempt.started) / self.pool.size)
        available = (attempt.ends_by - now) / waves
        if available < (0.4 * attempt.expected if attempt.results else 0):
            attempt.status, attempt.note = "stopped", "too slow for the time left"
            return
        fold = attempt.folds[attempt.started]
        attempt.started += 1
        seconds = min(attempt.job.seconds, 0.85 * available)  # Predicting and saving take the rest.
        kill_at = min(attempt.ends_by, now + max(3 * seconds + START_UP_SECONDS, available))
        if math.isinf(kill_at):
            kill_at = now + max(UNTIMED_LIMIT_SECONDS, 100 * attempt.expected)
        ticket = next(self._tickets)
        self._running[ticket] = Running(attempt, fold, now, kill_at)
        seed = attempt.job.seed + attempt.started - 1
        self.pool.submit(ticket, replace(attempt.job, fold=fold, seed=seed, seconds=seconds))

    def _ended(self) -> list[Attempt]:
        for ticket, (attempt, _, started, _) in list(self._running.items()):
            if attempt.status:
                attempt.seconds += time.monotonic() - started
                self.pool.cancel(ticket)
                del self._running[ticket]
        ended = [attempt for attempt in self.attempts if attempt.status]
        self.attempts = [attempt for attempt in self.attempts if not attempt.status]
        self._start_folds()
        return ended
