"""How long `fit` takes against its budget, with default settings and each time in a fresh process.

python examples/benchmark/deadlines.py --budgets 10 30 120 --cases small wide million hanging
"""

from __future__ import annotations

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from tempfile import TemporaryDirectory

from scale import generated

from autoens import AutoEnsClassifier
from autoens.plugin import Learner

SHAPES = {"small": (1_000, 20), "wide": (2_000, 5_000), "million": (1_000_000, 50), "hanging": (1_000, 20)}


def timed_fit(case: str, budget: float) -> tuple[float, str]:
    X, y = generated(*SHAPES[case])
    hanging = Learner("hanging", lambda params, train, context: time.sleep(1e6))
    learners = [hanging, "lightgbm", "linear"] if case == "hanging" else None
    with TemporaryDirectory() as folder, chdir(folder):
        started = time.monotonic()
        model = AutoEnsClassifier(budget, learners=learners, random_state=0, verbose=0).fit(X, y)
        seconds = time.monotonic() - started
    trials = model.leaderboard_.query("learner != 'recipe'")["status"].value_counts().to_dict()
    return seconds, f"log loss {model.score_:.4f}, {trials}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budgets", type=float, nargs="+", default=[10, 30, 120])
    parser.add_argument("--cases", choices=SHAPES, nargs="+", default=list(SHAPES))
    given, late = parser.parse_args(), 0
    for case in given.cases:
        for budget in given.budgets:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, details = fresh.submit(timed_fit, case, budget).result()
            is_late = seconds > budget + max(1, 0.03 * budget)
            late += is_late
            verdict = "LATE" if is_late else "ok"
            print(
                f"{case:8} budget {budget:4.0f} s, took {seconds:6.1f} s  {verdict:4}  {details}", flush=True
            )
    sys.exit(bool(late))


if __name__ == "__main__":
    main()
