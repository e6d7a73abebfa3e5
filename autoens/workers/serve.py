"""The main loop of a worker process."""

import ctypes
import platform
from contextlib import suppress
from pathlib import Path

from autoens.fitting import Fitter, Result, Workload
from autoens.workers import sharing
from autoens.workers.child import connect_to_parent

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def main(inherited: Workload | None = None) -> None:
    receive, send = connect_to_parent()
    with suppress(OSError):  # If Linux must kill for memory, it takes a worker and not the search.
        Path("/proc/self/oom_score_adj").write_text("1000")
    _keep_freed_memory()
    data, memory = receive()
    fitter = Fitter(inherited or sharing.read(data), memory)
    while True:
        try:
            job = receive()
        except Exception as error:
            send(Result(0.0, error=f"the worker cannot load this learner: {error}"))
        else:
            send(fitter.run(job))


def _keep_freed_memory() -> None:
    """glibc otherwise hands large arrays back to the system at once, and pays page faults for the next."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 128 << 20)


if __name__ == "__main__":
    main()
