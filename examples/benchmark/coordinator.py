"""How many trials a second the coordinator serves when fits take no time.

python examples/benchmark/coordinator.py --trials 300 --budget 60 --rows 1000 100000 [--scheduler ADDRESS]
"""

import argparse
from contextlib import chdir
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from autoens import AutoEnsRegressor
from autoens.plugin import Learner

WARM_UP_TRIALS = 10


@dataclass
class Slope:
    slope: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.slope * X[:, :1]


def instant_learner() -> Learner:
    """It has eight parameters, so that Optuna has as much to do as for a real one."""
    return Learner(
        "instant",
        lambda params, train, context: Slope(sum(params.values()) / 4),
        lambda trial, info: {name: trial.suggest_float(name, 0, 1) for name in "abcdefgh"},
        view="native",
        cost=lambda params, info: 0.0,
    )


def trials_per_second(rows: int, trials: int, budget: float, **settings: Any) -> float:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 2))
    model = AutoEnsRegressor(
        budget, max_trials=trials, learners=[instant_learner()], cv=5, verbose=0, **settings
    )
    with TemporaryDirectory() as folder, chdir(folder):
        model.fit(X, X[:, 0] + random.normal(size=rows))
    ends = sorted(trial.elapsed for trial in model.summary_.trials if trial.learner != "recipe")
    return (len(ends) - 1 - WARM_UP_TRIALS) / (ends[-1] - ends[WARM_UP_TRIALS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--budget", type=float, default=60, help="the most seconds for one measurement")
    parser.add_argument("--scheduler")
    given = parser.parse_args()
    setups: dict[str, dict[str, Any]] = {
        "local workers": {"tracking": False},
        "local workers, run folder and MLflow": {"run_dir": "run"},
    }
    if given.scheduler:
        setups["Dask"] = {"tracking": False, "scheduler": given.scheduler}
    for rows in given.rows:
        for name, settings in setups.items():
            rate = trials_per_second(rows, given.trials, given.budget, random_state=0, **settings)
            print(
                f"{rows:>9,} rows, {name}: {rate:.1f} trials/s, "
                f"enough for {10 * rate:.0f} workers if a trial is 10 s of fitting",
                flush=True,
            )


if __name__ == "__main__":
    main()
