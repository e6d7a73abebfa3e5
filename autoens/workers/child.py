"""A helper process that exchanges pickled messages with its parent, and never outlives it.

It is a fork where that is safe, and else a fresh interpreter. Neither needs a `__main__` guard.
"""

import contextlib
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from typing import IO, Any

import psutil

from autoens import pickling
from autoens.workers.forking import Forked, can_fork, start_thread

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Child:
    """Runs `module.main`, and puts `(self, message)` in `inbox` for each message, then `(self, None)`.

    Only a fork has `inherited`, as the arguments of `main`.
    """

    def __init__(
        self,
        module: str,
        inbox: queue.SimpleQueue[Any],
        env: Mapping[str, str] | None = None,
        inherited: tuple[object, ...] = (),
    ) -> None:
        lifeline, self._lifeline = os.pipe()
        self.process = _start(module, ONE_THREAD | dict(env or {}), inherited, lifeline)
        self.is_fork = isinstance(self.process, Forked)
        _kill_group_when_closed(lifeline, self.process.pid)
        os.close(lifeline)
        self._usage = psutil.Process(self.process.pid)
        self._inherited_bytes = _unmapped_bytes(psutil.Process()) if self.is_fork else 0
        self._cpu_seconds = 0.0
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        start_thread(self._read, inbox)
        start_thread(self._write)

    def send(self, message: object) -> None:
        """Never blocks, even if the child has stopped reading."""
        self._outbox.put(pickling.dumps(message))

    def private_bytes(self) -> int:
        """The memory that it holds, apart from mapped files and what it shares with its parent."""
        return max(0, _unmapped_bytes(self._usage) - self._inherited_bytes)

    def has_worked(self, *, or_descendants: bool = False) -> bool:
        """Whether it has used processor time since the last call."""
        before = self._cpu_seconds
        try:
            family = [self._usage, *(self._usage.children(recursive=True) if or_descendants else ())]
            self._cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in family)
        except psutil.Error:  # One of them has just ended.
            return True
        return self._cpu_seconds != before

    def kill(self) -> None:
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                _kill_group(self.process.pid)
            self.process.wait()
            os.close(self._lifeline)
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


def _start(
    module: str, env: Mapping[str, str], inherited: tuple[object, ...], lifeline: int
) -> Forked | subprocess.Popen[bytes]:
    if can_fork():
        with contextlib.suppress(OSError):  # The system can refuse to copy a large process.
            return Forked(lambda: importlib.import_module(module).main(*inherited), env, lifeline)
    search_path = {"PYTHONPATH": os.pathsep.join(str(entry) or os.curdir for entry in sys.path)}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **search_path, **env},
        start_new_session=True,  # Ctrl-C is for the parent to handle.
        pass_fds=[lifeline] if sys.platform == "linux" else [],
    )


def _unmapped_bytes(process: psutil.Process) -> int:
    try:
        held = process.memory_info()
    except psutil.Error:
        return 0
    return held.rss - getattr(held, "shared", 0)


def _kill_group(leader: int) -> None:
    """The whole group, so that processes which a learner started go too. Windows has no groups."""
    os.killpg(leader, signal.SIGKILL) if os.name == "posix" else os.kill(leader, signal.SIGTERM)


def _kill_group_when_closed(pipe: int, group: int) -> None:
    """Have the kernel kill a process group when the pipe's other end closes, as it does if we are killed.

    This works even while native code holds the child's interpreter lock, which `_listen` needs.
    """
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def connect_to_parent() -> tuple[Callable[[], Any], Callable[[object], None]]:
    """Called in the child: returns its `receive` and `send`."""
    # A service manager signals every process of a job, and the parent needs this one to end in good order.
    signal.signal(signal.SIGTERM, lambda *_: None)
    from_parent, to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What a library prints must not end up among the messages.
        os.dup2(nowhere, stream)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    start_thread(_listen, from_parent, messages)

    def send(message: object) -> None:
        try:
            pickle.dump(message, to_parent, protocol=pickle.HIGHEST_PROTOCOL)
            to_parent.flush()
        except BrokenPipeError:  # The parent has been killed, and a traceback would only mislead.
            _kill_group(os.getpid())

    return lambda: pickle.loads(messages.get()), send


def _listen(pipe: IO[bytes], messages: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        _kill_group(os.getpid())
