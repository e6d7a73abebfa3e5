"""Quality, time and memory on a large generated table.

python examples/benchmark/scale.py quality --rows 1000000 --budget 120
python examples/benchmark/scale.py growth --rows 1000000
"""

from __future__ import annotations

import argparse
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
from sklearn.metrics import log_loss

from autoens import AutoEnsClassifier

TEST_ROWS = 200_000
FIXED_TRIALS = ["lightgbm(boost_rounds=100)", "linear"]


def generated(rows: int, columns: int = 50, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two classes, from linear effects, waves, products and a step, with noise. Needs 20 columns."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns), dtype=np.float32)
    signal = X[:, :10] @ np.linspace(0.1, 0.6, 10) + np.sin(2 * X[:, 10:14]).sum(axis=1)
    signal += X[:, 14] * X[:, 15] + X[:, 16] * X[:, 17] + 1.5 * ((X[:, 18] > 0) & (X[:, 19] > 0))
    return X, (signal + random.logistic(size=rows) > 0).astype(int)


@dataclass
class Usage:
    seconds: float = 0.0
    peak_bytes: int = 0

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, peak {self.peak_bytes / 1e9:.2f} GB"


@contextmanager
def measured() -> Iterator[Usage]:
    """Memory is the PSS of this process and all below it, which counts a shared page once. Linux only."""
    usage, done, started = Usage(), threading.Event(), time.monotonic()

    def sample() -> None:
        while not done.wait(0.25):
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                usage.peak_bytes = max(usage.peak_bytes, sum(one.memory_full_info().pss for one in family))

    threading.Thread(target=sample, daemon=True).start()
    yield usage
    usage.seconds = time.monotonic() - started
    done.set()


def search(rows: int, settings: dict[str, Any]) -> tuple[AutoEnsClassifier, Usage]:
    X, y = generated(rows)
    with TemporaryDirectory() as folder, chdir(folder), measured() as usage:
        model = AutoEnsClassifier(random_state=0, verbose=0, **settings).fit(X, y)
    return model, usage


def quality(rows: int, budget: float) -> None:
    from lightgbm import LGBMClassifier

    model, usage = search(rows, {"time_budget": budget})
    X_test, y_test = generated(TEST_ROWS, seed=1)
    print(model.leaderboard_.query("learner != 'recipe'").drop(columns=["params", "fold_scores"]).to_string())
    print(model.recipe_, *model.summary_.notes, sep="\n")
    print(f"autoens:          log loss {log_loss(y_test, model.predict_proba(X_test)):.4f}, {usage}")
    with measured() as usage:
        untuned = LGBMClassifier(verbose=-1).fit(*generated(rows))
    print(f"untuned LightGBM: log loss {log_loss(y_test, untuned.predict_proba(X_test)):.4f}, {usage}")


def growth(rows: int) -> None:
    """The same two trials on a tenth of the rows and on all, each in a fresh process."""
    settings = {"time_budget": None, "max_trials": 2, "learners": FIXED_TRIALS, "cv": 3}
    usages = []
    for size in (rows // 10, rows):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            model, usage = fresh.submit(search, size, settings).result()
        usages.append(usage)
        trials = [(one.learner, one.params) for one in model.summary_.trials if one.learner != "recipe"]
        print(f"{size:>9,} rows: {usage}; {trials}")
    small, large = usages
    print(f"time x{large.seconds / small.seconds:.1f}, memory x{large.peak_bytes / small.peak_bytes:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "growth"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--budget", type=float, default=120)
    given = parser.parse_args()
    quality(given.rows, given.budget) if given.what == "quality" else growth(given.rows)
