"""A helper process that exchanges pickled messages with its parent, and never outlives it.

It is a fresh interpreter and not a fork, so it needs no `__main__` guard and inherits no threads.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from typing import IO, Any

import cloudpickle

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc otherwise hands large arrays back to the system at once, and pays page faults for the next.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
PR_SET_PDEATHSIG = 1


class Child:
    """Runs `module` and puts `(self, message)` in `inbox` for each message, then `(self, None)` at its end."""

    def __init__(
        self, module: str, inbox: queue.SimpleQueue[Any], env: Mapping[str, str] | None = None
    ) -> None:
        search_path = {"PYTHONPATH": os.pathsep.join(entry or os.curdir for entry in sys.path)}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**KEEP_FREED_MEMORY, **os.environ, **ONE_THREAD, **search_path, **(env or {})},
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(inbox,), daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, message: object) -> None:
        """Never blocks, even if the child has stopped reading."""
        self._outbox.put(cloudpickle.dumps(message))

    def kill(self) -> None:
        if self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                # The whole group, so that processes which a learner started go too.
                os.killpg(self.process.pid, signal.SIGKILL) if os.name == "posix" else self.process.kill()
        self.process.wait()
        self._outbox.put(b"")

    def _read(self, inbox: queue.SimpleQueue[Any]) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put((self, pickle.load(pipe)))
        inbox.put((self, None))

    def _write(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as pipe:
            for message in iter(self._outbox.get, b""):
                pickle.dump(message, pipe)
                pipe.flush()


def connect_to_parent() -> tuple[Callable[[], Any], Callable[[object], None]]:
    """Called in the child: returns its `receive` and `send`."""
    if sys.platform == "linux":
        # This works even while native code holds the interpreter lock, which the thread below needs.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    from_parent, to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What a library prints must not end up among the messages.
        os.dup2(nowhere, stream)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, messages), daemon=True).start()

    def send(message: object) -> None:
        pickle.dump(message, to_parent, protocol=pickle.HIGHEST_PROTOCOL)
        to_parent.flush()

    return lambda: pickle.loads(messages.get()), send


def _listen(pipe: IO[bytes], messages: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        os._exit(0)
