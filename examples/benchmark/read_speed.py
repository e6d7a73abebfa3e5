"""Time reading and typing a large CSV against pandas.read_csv: python read_speed.py [ROWS]"""

import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from autoens.data.files import read_table
from autoens.data.schema import Schema


def write_sample(path: Path, rows: int) -> None:
    """Fifty columns: 30 of decimals, 12 of integers, 7 of categories and one of dates."""
    random = np.random.default_rng(0)
    cities = pa.array([f"city {number}" for number in range(40)])
    columns = {f"decimal_{i}": random.normal(size=rows).round(4) for i in range(30)}
    columns |= {f"integer_{i}": random.integers(0, 10_000, rows) for i in range(12)}
    columns |= {f"category_{i}": cities.take(random.integers(0, 40, rows)) for i in range(7)}
    columns["date"] = np.datetime64("2020-01-01") + random.integers(0, 2000, rows)
    pyarrow.csv.write_csv(pa.table(columns), path)


def read_and_type(path: Path) -> object:
    return Schema.infer(read_table(path))


def read_type_and_encode(path: Path) -> object:
    frame = read_table(path)
    return Schema.infer(frame).encode(frame)


def report(name: str, read: Callable[[Path], object], path: Path) -> None:
    seconds = timeit.repeat(lambda: read(path), number=1, repeat=5)
    print(f"{name:22} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.csv"
        write_sample(sample, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        report("pandas.read_csv", pd.read_csv, sample)
        report("read and type", read_and_type, sample)
        report("read, type and encode", read_type_and_encode, sample)
