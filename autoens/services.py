"""What a run needs around it: a folder, workers and a tracker, all cleared away however the run ends."""

import importlib.util
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib

from autoens.errors import InputError
from autoens.search.clock import Clock
from autoens.settings import Settings
from autoens.store import Store
from autoens.tracking.tracker import Tracker, tracker_for, without_autologging
from autoens.workers import Pool
from autoens.workers.inline import InlinePool
from autoens.workers.processes import ProcessPool
from autoens.workers.scratch import scratch_folder


@dataclass(frozen=True)
class Services:
    store: Store
    pool: Pool
    tracker: Tracker


@contextmanager
def services_for(settings: Settings, clock: Clock | None = None) -> Iterator[Services]:
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        store = Store(Path(settings.run_dir or scratch / "run").absolute(), durable=bool(settings.run_dir))
        stack.enter_context(store.locked())
        stack.enter_context(without_autologging())
        tracker = stack.enter_context(tracker_for(settings, clock or Clock()))
        yield Services(store, stack.enter_context(closing(_pool(settings, scratch))), tracker)


def _pool(settings: Settings, scratch: Path) -> Pool:
    if settings.scheduler is not None:
        if not importlib.util.find_spec("distributed"):
            raise InputError("A scheduler needs Dask. Install it with: pip install 'autoens[dask]'")
        from autoens.workers.dask import DaskPool

        return DaskPool(settings.scheduler)
    if settings.n_jobs == 0:
        return InlinePool()
    # joblib counts the cores that a container or an affinity mask really allows.
    workers = settings.n_jobs or -1
    return ProcessPool(workers if workers > 0 else max(1, joblib.cpu_count() + 1 + workers), scratch)
