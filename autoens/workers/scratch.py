"""A temporary folder that goes even if its process is killed: the next search clears it away."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from autoens.errors import AutoEnsError

PREFIX = "autoens-"
LOCK, CLAIM = "scratch.lock", "scratch.claimed"


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            made = tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent, ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(made)).absolute()
            stack.enter_context(filelock.FileLock(folder / LOCK, thread_local=False))
            (folder / CLAIM).touch()  # After the lock, so that a claim with no lock means a dead owner.
        except OSError as error:
            raise AutoEnsError(
                f"Cannot make a temporary folder: {error.strerror}. Set TMPDIR to a folder with room."
            ) from error
        _clear_abandoned(beside=folder)
        yield folder


def _clear_abandoned(beside: Path) -> None:
    for folder in beside.parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # Which a lock that is held raises too.
            if folder.lstat().st_uid == beside.stat().st_uid and (folder / CLAIM).exists():
                with filelock.FileLock(folder / LOCK, blocking=False):
                    shutil.rmtree(folder)
