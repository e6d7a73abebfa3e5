"""Runs jobs in the calling process: no start-up cost and easy to debug, but a job cannot be killed."""

from __future__ import annotations

import contextlib
import sys

from autoens.fitting import Fitter, Job, Result, Workload


class InlinePool:
    size = 1

    def __init__(self) -> None:
        self._waiting: dict[int, Job] = {}

    def load(self, workload: Workload) -> None:
        self._fitter = Fitter(workload)

    def submit(self, ticket: int, job: Job) -> None:
        self._waiting[ticket] = job

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        jobs, self._waiting = self._waiting, {}
        # With the user's autologging on, every inner fit would make an MLflow run of its own.
        autologging = sys.modules.get("mlflow.utils.autologging_utils")
        with autologging.disable_autologging() if autologging else contextlib.nullcontext():
            return [(ticket, self._fitter.run(job)) for ticket, job in jobs.items()]

    def cancel(self, ticket: int) -> None:
        del self._waiting[ticket]

    def close(self) -> None:
        self._waiting.clear()
