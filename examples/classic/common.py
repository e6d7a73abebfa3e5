"""What the classic examples share: reading a table, and fitting one learner once, with no search."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from autoens.plugin import Context, Rows, TableInfo, Task
from autoens.registry import installed


def command_line(description: str | None, *, budget: float | None = None, tables: str | None = None) -> Any:
    """A parser for the table's path, and for a time budget if the example searches."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, nargs=tables, help="a CSV, TSV or Parquet file with a header")
    if budget:
        parser.add_argument("--budget", type=float, default=budget, help="seconds for each search")
        parser.add_argument("--jobs", type=int, default=None, help="worker processes; 0 works in this one")
    return parser


def read_table(path: Path) -> pd.DataFrame:
    return (
        pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, sep=None, engine="python")
    )


def as_rows(features: pd.DataFrame, target: pd.Series, *, classes: bool, text: bool = False) -> Rows:
    """Columns of numbers, or else of text, as a learner takes them."""
    X = features.to_numpy(object if text else np.float32)
    if not classes:
        return Rows(X, target.to_numpy(float), TableInfo("regression", len(X), (0,) * X.shape[1], 1))
    labels, y = np.unique(target, return_inverse=True)
    task: Task = "binary" if len(labels) == 2 else "multiclass"
    return Rows(X, y, TableInfo(task, len(X), (0,) * X.shape[1], len(labels), text * X.shape[1], loss="log"))


def split(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The row numbers of a random 80% for training, and of the other 20%."""
    shuffled = np.random.default_rng(seed).permutation(count)
    return shuffled[count // 5 :], shuffled[: count // 5]


def fit_once(expression: str, train: Rows, seed: int = 0) -> Any:
    learner = installed().resolve("learner", expression)
    stages = learner.fixed.get(learner.stages)
    return learner.fit(learner.fixed, train, Context(seed=seed, stages=stages))


def score(metric_name: str, rows: Rows, predicted: np.ndarray) -> float:
    metric = installed().get("metric", metric_name)
    if metric.reads in ("labels", "values"):
        predicted = predicted.argmax(axis=1) if metric.reads == "labels" else predicted[:, 0]
    return metric.score(rows.y, predicted, None)
