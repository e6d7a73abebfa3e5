"""Runs jobs in the calling process: no start-up cost and easy to debug, but a job cannot be killed."""

from collections.abc import Sequence

from autoens.fitting import Fitter, Job, Result, Workload
from autoens.plugin import Learner
from autoens.workers import memory


class InlinePool:
    size = 1

    def __init__(self) -> None:
        self._waiting: dict[int, Job] = {}

    def load(self, workload: Workload, learners: Sequence[Learner] = ()) -> None:
        self._workload, self._memory = workload, memory.for_jobs()
        self._fitter = Fitter(workload, self._memory)

    def affordable(self, job: Job) -> float:
        return memory.affordable(self._workload, job, self._memory)

    def submit(self, ticket: int, job: Job) -> None:
        self._waiting[ticket] = job

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        jobs, self._waiting = self._waiting, {}
        return [(ticket, self._fitter.run(job)) for ticket, job in jobs.items()]

    def cancel(self, ticket: int) -> None:
        del self._waiting[ticket]

    def close(self) -> None:
        self._waiting.clear()
