"""Puts a workload in a file that any number of processes can map, so that they share one copy."""

import mmap
import pickle
from pathlib import Path

from autoens.errors import AutoEnsError
from autoens.fitting import Workload

ALIGNMENT = 64


def write(workload: Workload, path: Path) -> None:
    arrays: list[pickle.PickleBuffer] = []
    skeleton = pickle.dumps(workload, protocol=5, buffer_callback=arrays.append)
    try:
        with path.open("wb") as file:
            pickle.dump((skeleton, [array.raw().nbytes for array in arrays]), file)
            for array in arrays:
                file.write(bytes(-file.tell() % ALIGNMENT))
                file.write(array.raw())
    except OSError as error:
        raise AutoEnsError(
            f"Cannot write the workers' data to {path.parent}: {error.strerror}. "
            "Set TMPDIR to a folder with more room."
        ) from error


def read(path: Path) -> Workload:
    """Its arrays are read-only."""
    with path.open("rb") as file:
        skeleton, sizes = pickle.load(file)
        end, mapped = file.tell(), memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    arrays = []
    for size in sizes:
        start = end + -end % ALIGNMENT
        end = start + size
        arrays.append(mapped[start:end])
    return pickle.loads(skeleton, buffers=arrays)
