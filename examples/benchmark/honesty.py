"""Measure whether `score_` can be trusted. docs/validation.md holds the results.

    python honesty.py random                 20 tables of 300 rows with random labels
    python honesty.py groups                 labels that are constant within groups, and otherwise random
    python honesty.py repeats --data FOLDER  three ways to treat the repeated rows of wine_white
    python honesty.py gap --data FOLDER      score_ against the test score, on the core tables

FOLDER holds NAME.parquet for each table. catalog.json, beside this file, says where each is published.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

from autoens import AutoEnsClassifier, AutoEnsRegressor

CATALOG = json.loads(Path(__file__).with_name("catalog.json").read_text(encoding="utf-8"))
METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}

Results = Iterator[dict[str, Any]]


def search(options: argparse.Namespace, task: str, seed: int, **settings: Any) -> Any:
    estimator = AutoEnsRegressor if task == "regression" else AutoEnsClassifier
    quiet = {"tracking": False, "verbose": 0}
    return estimator(
        options.budget, metric=METRICS[task], n_jobs=options.jobs, random_state=seed, **quiet, **settings
    )


def noise(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Twenty columns of numbers, and categories of 5, 30 and 100 levels."""
    table = pd.DataFrame(random.normal(size=(rows, 20))).add_prefix("number_")
    return table.assign(**{f"of_{n}": pd.Categorical(random.integers(n, size=rows)) for n in (5, 30, 100)})


def read(options: argparse.Namespace, name: str, seed: int) -> list[Any]:
    """The split that arena.py makes."""
    X = pd.read_parquet(options.data / f"{name}.parquet")
    y = X.pop(CATALOG[name]["target"])
    strata = None if CATALOG[name]["task"] == "regression" else y
    return train_test_split(X, y, test_size=1 / 3, random_state=seed, stratify=strata)


def random_labels(options: argparse.Namespace) -> Results:
    for seed in range(options.seeds or 20):
        random = np.random.default_rng(seed)
        model = search(options, "binary", seed).fit(noise(random, 300), random.integers(2, size=300))
        trials = model.leaderboard_.query("learner != 'recipe'")
        yield {
            "case": "random",
            "score_": model.score_,
            "best trial": trials["score"].max(),
            "trials": len(trials),
        }


def grouped_labels(options: argparse.Namespace) -> Results:
    """A group's five rows are nearly alike, so a model can tell the group, and through it the label."""
    for seed in range(options.seeds or 10):
        random, groups = np.random.default_rng(seed), np.repeat(np.arange(200), 5)
        X, y = noise(random, 200).iloc[groups], random.integers(2, size=200)[groups]
        X = X.assign(**{name: X[name] + random.normal(0, 0.1, len(X)) for name in X.select_dtypes("number")})
        for case, given in {"with groups": groups, "without": None}.items():
            yield {"case": case, "score_": search(options, "binary", seed).fit(X, y, groups=given).score_}


def repeated_rows(options: argparse.Namespace) -> Results:
    for seed in range(options.seeds or 3):
        X, X_test, y, y_test = read(options, "wine_white", seed)
        seen = pd.MultiIndex.from_frame(X_test).isin(pd.MultiIndex.from_frame(X))
        # autoens leaves repeated rows alone if the caller gives groups or a splitter.
        ways = {
            "grouped, with memory": (5, None),
            "grouped only": (5, X.groupby(list(X)).ngroup()),
            "neither": (KFold(5, shuffle=True, random_state=seed), None),
        }
        for case, (cv, groups) in ways.items():
            model = search(options, "regression", seed, cv=cv).fit(X, y, groups=groups)
            parts = {"new rows": ~seen, "seen rows": seen, "all test rows": seen | ~seen}
            errors = {name: model.evaluate(X_test[rows], y_test[rows]) for name, rows in parts.items()}
            yield {"case": case, "score_": model.score_, **errors, "share seen": seen.mean()}


def gap_to_the_test_score(options: argparse.Namespace) -> Results:
    for name in (name for name, entry in CATALOG.items() if entry.get("suite") == "core"):
        for seed in range(options.seeds or 1):
            X, X_test, y, y_test = read(options, name, seed)
            model = search(options, CATALOG[name]["task"], seed).fit(X, y)
            yield {"case": name, "score_": model.score_, "test": model.evaluate(X_test, y_test)}


def main() -> None:
    experiments = {
        "random": random_labels,
        "groups": grouped_labels,
        "repeats": repeated_rows,
        "gap": gap_to_the_test_score,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--data", type=Path, default=Path())
    parser.add_argument("--budget", type=float, default=10, help="seconds for each search")
    parser.add_argument("--jobs", type=int, help="worker processes; 0 works in this one")
    parser.add_argument("--seeds", type=int, help="how many tables or splits")
    options = parser.parse_args()
    by_case = pd.DataFrame(experiments[options.experiment](options)).groupby("case", sort=False)
    means = by_case.mean().assign(
        **{"standard error of score_": by_case["score_"].sem()}, runs=by_case.size()
    )
    print(means.dropna(axis=1, how="all").to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
