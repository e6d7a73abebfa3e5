"""Keeps BLAS from starting threads of its own while autoens has the cores busy."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import threadpoolctl

_guard = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    # The limit is process-wide, so the first caller sets it and the last one lifts it.
    global _holders
    with _guard:
        _holders += 1
        if _holders == 1:
            _limit.enter_context(threadpoolctl.threadpool_limits(1, user_api="blas"))
    try:
        yield
    finally:
        with _guard:
            _holders -= 1
            if not _holders:
                _limit.close()
