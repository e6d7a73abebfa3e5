"""Time reading and typing a large CSV against pandas.read_csv: python read_speed.py [ROWS]"""

import sys
import tempfile
import time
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
    frame = read_table(path)
    return Schema.infer(frame).encode(frame)


def report(name: str, read: Callable[[Path], object], path: Path) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    read(path)
    print(f"{name:16} {time.perf_counter() - wall:5.1f} s wall {time.process_time() - cpu:5.1f} s CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.csv"
        write_sample(sample, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        report("pandas.read_csv", pd.read_csv, sample)
        report("autoens", read_and_type, sample)
