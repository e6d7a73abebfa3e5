"""Quality, time and memory on a large generated table, each fit in a fresh process. Linux only.

python examples/benchmark/scale.py quality --rows 1000000 --columns 50 --budget 120
python examples/benchmark/scale.py growth --rows 1000000 --columns 50
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import chdir, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

import autoens

TEST_ROWS = 200_000
SAMPLING_SECONDS = 0.25
SAME_TRIALS = {
    "time_budget": None,
    "max_trials": 2,
    "learners": [
        "lightgbm(boost_rounds=100, linear_start=False, arithmetic=False, neighbours=False)",
        "linear",
    ],
    "cv": "holdout",
}


def generated(rows: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two classes, from linear effects, waves, products and a step, with noise. Needs 20 columns."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns), dtype=np.float32)
    signal = X[:, :10] @ np.linspace(0.1, 0.6, 10) + np.sin(2 * X[:, 10:14]).sum(axis=1)
    signal += X[:, 14] * X[:, 15] + X[:, 16] * X[:, 17] + 1.5 * ((X[:, 18] > 0) & (X[:, 19] > 0))
    return X, (signal + random.logistic(size=rows) > 0).astype(int)


@dataclass
class Measurement:
    seconds: float
    log_loss: float
    details: str
    peak_bytes: int = 0

    def __str__(self) -> str:
        return f"log loss {self.log_loss:.4f}, {self.seconds:.1f} s, peak {self.peak_bytes / 1e9:.2f} GB"


def searcher(**settings: Any) -> Any:
    return autoens.AutoEnsClassifier(random_state=0, verbose=0, **settings)


def untuned_lightgbm() -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1)


def fit_and_test(make: Callable[..., Any], rows: int, columns: int, settings: dict[str, Any]) -> Measurement:
    from sklearn.metrics import log_loss

    model, (X, y) = make(**settings), generated(rows, columns)
    with TemporaryDirectory() as folder, chdir(folder):
        started = time.monotonic()
        model.fit(X, y)
        seconds = time.monotonic() - started
    X, y = generated(min(rows, TEST_ROWS), columns, seed=1)
    return Measurement(seconds, log_loss(y, model.predict_proba(X)), _story_of(model))


def _story_of(model: Any) -> str:
    if not hasattr(model, "summary_"):
        return ""
    trials = model.leaderboard_.query("learner != 'recipe'").sort_values("trial")
    table = trials.drop(columns=["params", "fold_scores"]).to_string(index=False)
    return "\n".join([table, str(model.recipe_), *model.summary_.notes, *model.summary_.warnings])


def measure(make: Callable[..., Any], rows: int, columns: int, **settings: Any) -> Measurement:
    """Memory is the PSS of all the fit's processes, which counts a shared page once. The table is in it."""
    peak = 0
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        future = fresh.submit(fit_and_test, make, rows, columns, settings)
        while wait([future], SAMPLING_SECONDS).not_done:
            with suppress(psutil.Error):  # One of them has just ended.
                family = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in family))
    future.result().peak_bytes = peak
    return future.result()


def quality(rows: int, columns: int, budget: float) -> None:
    ours = measure(searcher, rows, columns, time_budget=budget)
    print(f"{ours.details}\nautoens:          {ours}", flush=True)
    print(f"untuned LightGBM: {measure(untuned_lightgbm, rows, columns)}")


def growth(rows: int, columns: int) -> None:
    """The same two trials on a tenth of the rows, and on all."""
    small, large = (measure(searcher, size, columns, **SAME_TRIALS) for size in (rows // 10, rows))
    for size, one in ((rows // 10, small), (rows, large)):
        print(f"{one.details}\n{size:,} rows: {one}")
    print(f"time x{large.seconds / small.seconds:.1f}, memory x{large.peak_bytes / small.peak_bytes:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["quality", "growth"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50, help="at least 20")
    parser.add_argument("--budget", type=float, default=120, help="for quality")
    given = parser.parse_args()
    if given.what == "quality":
        quality(given.rows, given.columns, given.budget)
    else:
        growth(given.rows, given.columns)


if __name__ == "__main__":
    main()
