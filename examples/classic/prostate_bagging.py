"""Bagging a regression tree: the ensemble improves with its size, and its average member does not.

The table is the prostate data of Stamey et al. (1989), published with The Elements of Statistical
Learning at https://hastie.su.domains/ElemStatLearn/. Its column `train` marks the 67 training rows.
"""

import time

import numpy as np
from common import as_rows, command_line, fit_once, read_table, score
from sklearn.ensemble import BaggingRegressor
from sklearn.tree import DecisionTreeRegressor

from autoens.plugin import Rows

FEATURES = ["lcavol", "lweight", "age", "lbph", "svi", "lcp", "gleason", "pgg45"]
TREE = "decision_tree(min_samples_split=10)"
COUNTS = [10, 30, 100, 300, 1000, 3000, 10_000]
SAMPLINGS = {"33-row subsets": "bag_sampling='subset', bag_size=33", "Bootstraps": "bag_sampling='bootstrap'"}


def main() -> None:
    table = read_table(command_line(__doc__).parse_args().table)
    rows = as_rows(table[FEATURES], table["lpsa"], classes=False)
    train, test = (rows.take(np.flatnonzero(table["train"] == mark)) for mark in "TF")
    one_tree = score("mse", test, fit_once(TREE, train).predict(test.X))
    print(f"One tree: test MSE {one_tree:.4f}")
    for title, sampling in SAMPLINGS.items():
        started = time.process_time()
        bag = fit_once(f"bag({TREE}, {sampling}, bag_count={COUNTS[-1]})", train)
        ensembles = [score("mse", test, predicted) for predicted in bag.predict_stages(test.X, COUNTS)]
        seconds = time.process_time() - started
        members = [score("mse", test, predicted) for predicted in bag.member_predictions(test.X)]
        print(f"\n{title}\n trees  ensemble MSE  members' mean MSE")
        for count, ensemble in zip(COUNTS, ensembles, strict=True):
            print(f"{count:6}  {ensemble:12.4f}  {np.mean(members[:count]):17.4f}")
        print(
            f"Best gain over one tree: {one_tree - min(ensembles):.4f}. Fit and predict: {seconds:.1f} CPU-s"
        )
    print(f"\nscikit-learn's BaggingRegressor on bootstraps: {scikit_learn_seconds(train, test):.1f} CPU-s")


def scikit_learn_seconds(train: Rows, test: Rows) -> float:
    started = time.process_time()
    bag = BaggingRegressor(DecisionTreeRegressor(min_samples_split=10), COUNTS[-1], random_state=0)
    bag.fit(train.X, train.y).predict(test.X)
    return time.process_time() - started


if __name__ == "__main__":
    main()
