"""How much memory there is, and how much a job needs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from autoens.fitting import Job, Workload
from autoens.plugin import Rows

CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
USABLE_SHARE = 0.85
"""The rest is left for the coordinator to grow into."""
INTERPRETER_BYTES = 150e6
COPIES = 3
"""A fit holds its own rows, and most learners make two more copies or one in double precision."""


def available() -> float:
    """The bytes that can still be taken, on this machine and within any container's limit."""
    return min([psutil.virtual_memory().available, *_room_in_cgroups()])


def for_jobs() -> float:
    return USABLE_SHARE * available()


def workers_that_fit(workload: Workload, memory: float) -> int:
    """How many fits on all rows of the smallest view can run side by side. At least one is tried."""
    need = INTERPRETER_BYTES + COPIES * min(map(_bytes_of, workload.views.values()))
    return max(1, int(memory // need))


def affordable(workload: Workload, job: Job, memory: float) -> float:
    """The share of the job's training rows that fits in `memory`. Validation rows are never sampled."""
    rows = workload.views[job.learner.view]
    train, valid = (len(rows), 0) if job.fold is None else map(len, workload.folds[job.fold])
    room = max(memory - INTERPRETER_BYTES, memory / 2) / (COPIES * _bytes_of(rows) / len(rows))
    return min(1.0, max(0.0, (room - valid) / train))


def _bytes_of(rows: Rows) -> int:
    # A sparse matrix has no `nbytes`. Each of its entries is a value and an index.
    features = rows.X.nbytes if hasattr(rows.X, "nbytes") else 8 * rows.X.nnz
    return features + 8 * len(rows) * rows.info.outputs


def _room_in_cgroups() -> Iterator[int]:
    for folder, limit, usage, cache in _cgroups():
        # A group with no limit lacks these files, or says "max".
        with suppress(OSError, ValueError, KeyError):
            room = int((folder / limit).read_text()) - int((folder / usage).read_text())
            counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            # Cached files count as used, but the kernel drops them before it kills.
            yield room + int(counts[f"{cache}inactive_file"]) + int(counts[f"{cache}active_file"])


def _cgroups() -> Iterator[tuple[Path, str, str, str]]:
    """This process's memory group and all above it, each with the names that its version of cgroups uses."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:
                yield CGROUPS / folder, "memory.max", "memory.current", ""
            elif "memory" in controllers.split(","):
                yield CGROUPS / "memory" / folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"
