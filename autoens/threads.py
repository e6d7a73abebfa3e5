"""Keeps BLAS from starting threads of its own while autoens has the cores busy."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import threadpoolctl

_guard = threading.Lock()
_limit = ExitStack()
_holders = 0


@lru_cache(maxsize=1)
def _controller(imported_modules: int) -> threadpoolctl.ThreadpoolController:
    """Finding the loaded libraries takes longer than a small batch does, and only an import adds one."""
    return threadpoolctl.ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    # The limit is process-wide, so the first caller sets it and the last one lifts it.
    global _holders
    with _guard:
        _holders += 1
        if _holders == 1:
            _limit.enter_context(_controller(len(sys.modules)).limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _guard:
            _holders -= 1
            if not _holders:
                _limit.close()
