"""A five-tree forest grades white wine, and boosted trees fit fuel economy far better than they predict it.

The first table is the white half of Cortez and others' Wine Quality (2009), with its target in
`quality`. The second is Quinlan's Auto MPG (1993), with its target in `mpg`. Both are published in
the UCI Machine Learning Repository.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import as_rows, command_line, fit_once, read_table, score, split
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from autoens import AutoEnsClassifier

SEEDS = 11
FOREST = "random_forest(trees=5, criterion='entropy', sample_ratio=0.667, max_features=7)"
MPG_LEARNERS = {"linear model": "linear", "boosted trees": "gradient_boosting(max_depth=4, boost_rounds=150)"}


def with_interval(scores: list[float]) -> str:
    if len(scores) == 1:
        return f"{scores[0]:.3f} (one split)"
    low, high = stats.t.interval(0.95, len(scores) - 1, np.mean(scores), stats.sem(scores))
    return f"{np.mean(scores):.3f} (95% interval {low:.3f} to {high:.3f}, {len(scores)} splits)"


def wine(table: pd.DataFrame, options: argparse.Namespace) -> None:
    rows = as_rows(table.drop(columns="quality"), table["quality"], classes=True)
    forests, references, searches = [], [], []
    for seed in range(SEEDS):
        train, test = map(rows.take, split(len(rows), seed))
        forests.append(score("accuracy", test, fit_once(FOREST, train, seed).predict(test.X)))
        reference = RandomForestClassifier(
            5, criterion="entropy", max_features=7, max_samples=0.667, random_state=seed
        )
        references.append(reference.fit(train.X, train.y).score(test.X, test.y))
        if seed < options.searches:
            search = AutoEnsClassifier(
                options.budget, n_jobs=options.jobs, random_state=seed, tracking=False, verbose=0
            )
            searches.append(search.fit(train.X, train.y).score(test.X, test.y))
    print(f"White wine as {rows.info.outputs} classes, test accuracy (published: 0.61)")
    print(f"  five-tree forest  {with_interval(forests)}\n  scikit-learn's    {with_interval(references)}")
    if searches:
        print(f"  default search    {with_interval(searches)}")


def mpg(table: pd.DataFrame) -> None:
    numbers = table.select_dtypes("number").dropna()
    features = numbers.drop(columns="mpg")
    rows = as_rows((features - features.mean()) / features.std(), numbers["mpg"], classes=False)
    print("Auto MPG, R²")
    for title, learner in MPG_LEARNERS.items():
        splits = [[rows.take(part) for part in split(len(rows), seed)] for seed in range(SEEDS)]
        held_out = [score("r2", test, fit_once(learner, train).predict(test.X)) for train, test in splits]
        training = score("r2", rows, fit_once(learner, rows).predict(rows.X))
        print(f"  {title:13}  training {training:.3f}, held out {with_interval(held_out)}")


def main() -> None:
    parser = command_line(__doc__, budget=30)
    parser.add_argument("mpg_table", type=Path)
    parser.add_argument(
        "--searches", type=int, default=SEEDS, help="how many of the splits get a default search"
    )
    options = parser.parse_args()
    wine(read_table(options.table), options)
    mpg(read_table(options.mpg_table))


if __name__ == "__main__":
    main()
