"""Starts a helper by forking, where that is safe. It then needs no imports, which take seconds."""

import contextvars
import gc
import importlib
import logging
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import threadpoolctl

THREAD_NAME = "autoens-helper"
"""Our own threads only wait on helpers, so they hold no lock that a fork could need."""
# These keep patches, connections or device state that a copy of the process must not use.
UNFORKABLE_MODULES = {"mlflow", "torch", "tensorflow", "jax", "cupy", "grpc"}
# Polars would wait for ever for the threads that a fork leaves behind.
UNFORKABLE_NATIVE_THREADS = ("polars", "rayon", "tokio", "async-executor")
OMP_PAUSE_SOFT = 1


def can_fork() -> bool:
    return (
        sys.platform == "linux"
        and all(thread.name in ("MainThread", THREAD_NAME) for thread in threading.enumerate())
        and not any(map(sys.modules.get, UNFORKABLE_MODULES))
        and not any(name.startswith(UNFORKABLE_NATIVE_THREADS) for name in _native_thread_names())
    )


def start_thread(target: Callable[..., object], *arguments: object) -> None:
    """A thread that does not stand in the way of forking."""
    threading.Thread(target=target, args=arguments, name=THREAD_NAME, daemon=True).start()


def import_for_forks(modules: Iterable[str]) -> None:
    """Import once what each fork would otherwise import for itself."""
    for module in modules:
        if module.partition(".")[0] not in UNFORKABLE_MODULES and can_fork():
            with suppress(Exception):  # The trial that needs the module reports why it does not load.
                importlib.import_module(module)


class Forked:
    """Calls `main` in a copy of this process. It has the parts of `subprocess.Popen` that we use."""

    def __init__(self, main: Callable[[], object], env: Mapping[str, str], pass_fd: int) -> None:
        pools = threadpoolctl.ThreadpoolController()
        _end_openmp_threads(pools)
        (child_reads, parent_writes), (parent_reads, child_writes) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(parent_writes, "wb"), os.fdopen(parent_reads, "rb")
        self.returncode: int | None = None
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # About threads.
                self.pid = os.fork()
            if not self.pid:
                _become(main, env, pools, (child_reads, child_writes, pass_fd))
        finally:
            os.close(child_reads)
            os.close(child_writes)
        with suppress(ProcessLookupError):
            os.setpgid(self.pid, self.pid)  # The child does so too, as either may need the group first.

    def wait(self) -> None:
        try:
            self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except ChildProcessError:  # The program ignores SIGCHLD, so the status is gone.
            self.returncode = 0


def _native_thread_names() -> Iterator[str]:
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):
            yield name.read_text(errors="replace")


def _end_openmp_threads(pools: threadpoolctl.ThreadpoolController) -> None:
    """A fork would wait for ever for GNU OpenMP's idle threads. They start again when they are needed."""
    for pool in pools.select(user_api="openmp").lib_controllers:
        if "gomp" in pool.prefix and hasattr(pool.dynlib, "omp_pause_resource_all"):
            pool.dynlib.omp_pause_resource_all(OMP_PAUSE_SOFT)


def _become(
    main: Callable[[], object],
    env: Mapping[str, str],
    pools: threadpoolctl.ThreadpoolController,
    pipes: tuple[int, int, int],
) -> NoReturn:
    """Shed what a new interpreter would not have, and never return into the parent's code."""
    try:
        os.setpgid(0, 0)
        gc.freeze()  # The parent's objects are not ours to finalise,
        _unflushed = sys.stdout, sys.stderr  # and its output is not ours to write.
        _keep_only(*pipes)
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
        sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
        logging.root.handlers.clear()
        for number in signal.valid_signals():
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        os.environ.update(env)
        for pool in pools.lib_controllers:
            if pool.num_threads != 1:  # OpenBLAS starts all its threads on being told any number.
                pool.set_num_threads(1)
        contextvars.Context().run(main)  # Without the caller's settings, such as `np.seterr`.
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _keep_only(stdin: int, stdout: int, passed: int) -> None:
    """Holding the parent's files would keep its locks, and its other helpers' pipes, alive."""
    os.dup2(stdin, 0)
    os.dup2(stdout, 1)
    # They are replaced and not closed, so that no inherited object can write to a new file by its number.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for held in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - {0, 1, 2, passed, nowhere}:
        os.dup2(nowhere, held, inheritable=False)
