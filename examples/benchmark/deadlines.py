"""How long `fit` takes against its budget, with default settings and each time in a fresh process.

python examples/benchmark/deadlines.py --tables small wide million hanging --budgets 10 30 120
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from scale import generated, searcher

from autoens.plugin import Learner

SHAPES = {"small": (1_000, 20), "wide": (2_000, 5_000), "million": (1_000_000, 50), "hanging": (1_000, 20)}


def timed_fit(table: str, budget: float) -> tuple[float, str]:
    hanging = Learner("hanging", lambda params, train, context: time.sleep(1e6))
    model = searcher(
        time_budget=budget, learners=[hanging, "lightgbm", "linear"] if table == "hanging" else None
    )
    X, y = generated(*SHAPES[table])
    with TemporaryDirectory() as folder, chdir(folder):
        started = time.monotonic()
        model.fit(X, y)
        seconds = time.monotonic() - started
    trials = Counter(trial.status for trial in model.summary_.trials if trial.learner != "recipe")
    return seconds, f"log loss {model.score_:.4f}, {dict(trials)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", choices=SHAPES, nargs="+", default=list(SHAPES))
    parser.add_argument("--budgets", type=float, nargs="+", default=[10, 30, 120])
    given, late = parser.parse_args(), 0
    for table, budget in itertools.product(given.tables, given.budgets):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, details = fresh.submit(timed_fit, table, budget).result()
        is_late = seconds > budget + max(1, 0.03 * budget)
        late += is_late
        verdict = "LATE" if is_late else "ok"
        print(f"{table:8} budget {budget:4.0f} s, took {seconds:6.1f} s  {verdict:4}  {details}", flush=True)
    sys.exit(bool(late))


if __name__ == "__main__":
    main()
