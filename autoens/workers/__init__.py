"""Where jobs run: in this process, in worker processes, or on Dask."""

from __future__ import annotations

from typing import Protocol

from autoens.fitting import Job, Result, Workload


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs can run at once."""

    def load(self, workload: Workload) -> None:
        """Give every worker the data, once."""

    def submit(self, ticket: int, job: Job) -> None:
        """Start a job. Fewer than `size` must be running."""

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        """Wait at most `timeout` seconds for a result, and return all that are ready, with their tickets."""

    def cancel(self, ticket: int) -> None:
        """End a running job. It gives no result."""

    def close(self) -> None: ...
