"""What runs on a Dask worker.

A Dask thread cannot be killed, so each one drives a worker process that can. That also keeps a learner
that crashes or leaks from taking the Dask worker with it.
"""

import importlib.metadata
import math
import pickle
import queue
import weakref
from contextlib import ExitStack, closing

import distributed

from autoens import registry
from autoens.fitting import Result, Workload
from autoens.workers import memory, sharing
from autoens.workers.processes import ProcessPool
from autoens.workers.scratch import scratch_folder

POLL_SECONDS = 0.05


def inspect(version: str, learners: dict[str, bytes], dask_worker: distributed.Worker) -> float:
    """The memory that a worker has for each job. Raises if it cannot run one of these pickled learners."""
    if (installed := importlib.metadata.version("autoens")) != version:
        raise ImportError(f"it has autoens {installed}, and this machine has {version}")
    for name, pickled in learners.items():
        try:
            missing = registry.missing_requirement(pickle.loads(pickled))
        except Exception as error:
            raise ImportError(f"it lacks the plugin of learner '{name}' ({error})") from None
        if missing:
            raise ImportError(f"learner '{name}' {missing} there")
    return (
        min(memory.for_jobs(), dask_worker.memory_manager.memory_limit or math.inf)
        / dask_worker.state.nthreads
    )


class Host:
    """One search's data and processes on one Dask worker. They go when Dask lets go of this object."""

    def __init__(self, workload: Workload, job_memory: float) -> None:
        worker, stack = distributed.get_worker(), ExitStack()
        weakref.finalize(self, stack.close)
        scratch = stack.enter_context(scratch_folder(worker.local_directory))
        sharing.write(workload, scratch / "workload")
        self._free: queue.SimpleQueue[ProcessPool] = queue.SimpleQueue()
        for _ in range(worker.state.nthreads):
            pool = stack.enter_context(closing(ProcessPool(1, scratch)))
            pool.attach(scratch / "workload", job_memory)
            self._free.put(pool)

    def run(self, job: bytes) -> Result | None:
        worker = distributed.get_worker()
        task, pool = worker.state.tasks[worker.get_current_task()], self._free.get()
        try:
            pool.submit(0, pickle.loads(job))
            # Dask marks the task if the search cancels it, and also if the search dies.
            while task.state != "cancelled":
                for _, result in pool.collect(POLL_SECONDS):
                    return result
            pool.cancel(0)
            return None
        finally:
            self._free.put(pool)
