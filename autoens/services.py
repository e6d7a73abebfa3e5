"""What a run needs around it: a folder, workers and a tracker, all cleared away however the run ends."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib

from autoens.settings import Settings
from autoens.store import Store
from autoens.tracking.tracker import Tracker, tracker_for
from autoens.workers import Pool
from autoens.workers.inline import InlinePool
from autoens.workers.processes import ProcessPool


@dataclass(frozen=True)
class Services:
    store: Store
    pool: Pool
    tracker: Tracker


@contextmanager
def services_for(settings: Settings) -> Iterator[Services]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="autoens-")))
        store = Store(Path(settings.run_dir or scratch / "run").absolute(), durable=bool(settings.run_dir))
        stack.enter_context(store.locked())
        pool = stack.enter_context(closing(_pool(settings, scratch)))
        yield Services(store, pool, stack.enter_context(tracker_for(settings)))


def _pool(settings: Settings, scratch: Path) -> Pool:
    if settings.n_jobs == 0:
        return InlinePool()
    # joblib counts the cores that a container or an affinity mask really allows.
    workers = settings.n_jobs or -1
    return ProcessPool(workers if workers > 0 else max(1, joblib.cpu_count() + 1 + workers), scratch)
