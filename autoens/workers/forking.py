"""Starts a helper by forking, where that is safe. It then needs no imports, which take seconds."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Mapping

import threadpoolctl

THREAD_NAME = "autoens-pipe"
"""Our own threads only wait on pipes, so they hold no lock that a fork could need."""
# These keep patches, connections or device state that a copy of the process must not use.
UNFORKABLE_MODULES = ("mlflow", "torch", "tensorflow", "jax", "cupy", "grpc", "polars", "distributed")


def can_fork() -> bool:
    strangers = [thread for thread in threading.enumerate() if thread.name not in ("MainThread", THREAD_NAME)]
    return sys.platform == "linux" and not strangers and not any(map(sys.modules.get, UNFORKABLE_MODULES))


class Forked:
    """Runs `module.main()` in a copy of this process. It has the parts of `subprocess.Popen` that we use."""

    def __init__(self, module: str, env: Mapping[str, str]) -> None:
        (child_reads, parent_writes), (parent_reads, child_writes) = os.pipe(), os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # About threads.
            self.pid = os.fork()
        if not self.pid:
            _become(module, env, child_reads, child_writes)
        os.setpgid(self.pid, self.pid)
        os.close(child_reads)
        os.close(child_writes)
        self.stdin, self.stdout = os.fdopen(parent_writes, "wb"), os.fdopen(parent_reads, "rb")
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, options)
            self.returncode = os.waitstatus_to_exitcode(status) if pid else None
        return self.returncode


def _become(module: str, env: Mapping[str, str], reads: int, writes: int) -> None:
    try:
        gc.freeze()  # The parent's objects are not ours to finalise.
        os.dup2(reads, 0)
        os.dup2(writes, 1)
        # Holding the parent's files would keep its locks, and its other helpers' pipes, alive.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for held in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, nowhere}:  # noqa: PTH208
            with contextlib.suppress(OSError):
                os.dup2(nowhere, held)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
        os.environ.update(env)
        # An OpenMP team of one never touches the threads that the fork has left behind.
        threadpoolctl.threadpool_limits(1)
        importlib.import_module(module).main()
    finally:
        os._exit(1)
