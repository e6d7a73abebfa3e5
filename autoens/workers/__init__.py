"""Where jobs run: in this process, in worker processes, or on Dask."""

from collections.abc import Sequence
from typing import Protocol

from autoens.fitting import Job, Result, Workload
from autoens.plugin import Learner


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs can run at once. It is at least 1, and can change during a search."""

    def load(self, workload: Workload, learners: Sequence[Learner] = ()) -> None:
        """Give every worker the data, once, and refuse a worker that cannot run these learners."""

    def affordable(self, job: Job) -> float:
        """The share of the job's training rows that a worker has the memory for, from 0 to 1."""

    def submit(self, ticket: int, job: Job) -> None:
        """Start a job. Fewer than `size` must be running."""

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        """Wait at most `timeout` seconds for a result, and return all that are ready, with their tickets."""

    def cancel(self, ticket: int) -> None:
        """End a running job. It gives no result."""

    def close(self) -> None: ...
