"""Seven classic learners on ten metrics, in the manner of Caruana and Niculescu-Mizil (2006).

Give four or more binary tables, each with its target in the last column. Spambase, German Credit and
QSAR Biodegradation are published in the UCI Machine Learning Repository, and Phoneme on OpenML.
"""

import pandas as pd
from common import command_line, read_table

from autoens.compare import compare

LEARNERS = {
    "svm": "SVM",
    "mlp_rprop": "net",
    "bag(decision_tree)": "bagged trees",
    "gradient_boosting": "boosted trees",
    "knn": "kNN",
    "decision_tree": "tree",
    "boosted_stumps": "boosted stumps",
}
METRICS = {
    "cross_entropy": "MXE",
    "accuracy": "ACC",
    "f1": "FSC",
    "lift": "LFT",
    "roc_auc": "ROC",
    "average_precision": "APR",
    "break_even": "BEP",
    "probability_rmse": "RMS",
    "calibration_error": "CAL",
    "sar": "SAR",
}


def main() -> None:
    options, tables = command_line(__doc__, budget=20, tables="+").parse_args(), []
    for path in options.table:
        table = read_table(path)
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        result = compare(
            X, y, list(LEARNERS), list(METRICS), options.budget, cv=3, n_jobs=options.jobs, tracking=False
        )
        trials = ", ".join(f"{LEARNERS[name]} {count}" for name, count in result.searches["trials"].items())
        print(f"{path.stem}, best first, with finished trials: {trials}", *result.notes, sep="\n", flush=True)
        tables.append(result.normalised)
    by_learner = pd.concat(tables).rename(index=LEARNERS, columns=METRICS).groupby(level=0)
    means = by_learner.mean()
    means = means.assign(mean=means.mean(axis=1), tables=by_learner.size())
    print("\nNormalised scores (baseline 0, best 1), averaged over the tables on which the learner finished")
    print(means.sort_values("mean", ascending=False).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
