"""Public methods and commands, on a model of one LightGBM member beside LightGBM alone."""

import subprocess
import sys
from functools import partial

import joblib
import numpy as np
from lightgbm import LGBMClassifier
from sklearn.inspection import permutation_importance
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from tables import Generated, Pairs

from autoens import AutoEnsClassifier, load

LEARNER = "lightgbm(boost_rounds=4, num_leaves=8, feature_fraction=0.1, encodings='none', arithmetic=False, "
LEARNER += "neighbours=False, linear_start=False)"
ONE_MODEL_MS = 0.001
"""A limit that cannot be met leaves one refitted model, as the library has."""
PERMUTED_ROWS, PERMUTED_UP_TO_COLUMNS = 2_000, 100
READ = "import joblib, pandas as pd; X = pd.read_csv('new.csv'); y = X.pop('y'); "
PREDICT = READ + "p = joblib.load('plain.joblib').predict_proba(X); "
FIT = READ + "from sklearn.model_selection import cross_val_predict; m = joblib.load('plain.joblib'); "
FIT += "cross_val_predict(m, X, y, cv=2, method='predict_proba'); joblib.dump(m.fit(X, y), 'out.joblib')"


def _models(table: Generated) -> tuple[AutoEnsClassifier, LGBMClassifier]:
    one_model = {"learners": [LEARNER], "max_trials": 1, "cv": 2, "max_latency_ms": ONE_MODEL_MS}
    ours = AutoEnsClassifier(None, n_jobs=0, tracking=False, **one_model)
    plain = LGBMClassifier(n_estimators=4, num_leaves=8, colsample_bytree=0.1, n_jobs=1, verbose=-1)
    ours.fit(table.X, table.y).save("model.autoens")
    joblib.dump(plain.fit(table.X, table.y), "plain.joblib")
    return ours, plain


def methods(table: Generated) -> Pairs:
    (ours, plain), X, y, new = _models(table), table.X, table.y, table.new
    row, some, their_y = new.iloc[[0]], new[:PERMUTED_ROWS], y[:PERMUTED_ROWS]

    def validate_and_fit() -> object:
        return cross_val_predict(plain, X, y, cv=2, method="predict_proba"), plain.fit(X, y)

    permuted = partial(permutation_importance, plain, some, their_y, scoring="neg_log_loss")
    yield "predict", partial(ours.predict, new), partial(plain.predict, new)
    yield "predict_proba", partial(ours.predict_proba, new), partial(plain.predict_proba, new)
    yield "predict, one row", partial(ours.predict, row), partial(plain.predict, row)
    yield "evaluate", partial(ours.evaluate, new, y), lambda: log_loss(y, plain.predict_proba(new))
    yield "score", partial(ours.score, new, y), partial(plain.score, new, y)
    yield "least_confident", partial(ours.least_confident, new), lambda: np.sort(plain.predict_proba(new))
    if X.shape[1] <= PERMUTED_UP_TO_COLUMNS:  # Either side would take minutes.
        yield "importance", partial(ours.importance, some, their_y), permuted
    yield "explain", partial(ours.explain, new), None
    yield "report", lambda: ours.report().save("report.html"), None
    yield "save", partial(ours.save, "model.autoens"), partial(joblib.dump, plain, "plain.joblib")
    yield "load", partial(load, "model.autoens"), partial(joblib.load, "plain.joblib")
    yield "fit", partial(ours.fit, X, y), validate_and_fit
    yield "refit", partial(ours.refit, X, y), validate_and_fit


def _python(*arguments: str) -> object:
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def commands(table: Generated) -> Pairs:
    _models(table)
    table.new.assign(y=table.y).to_csv("new.csv", index=False)
    once = ["--no-tracking", "--n-jobs", "0", "--output", "out.autoens"]
    search = ["--task", "classification", "--max-trials", "1", "--cv", "2", "--learners", LEARNER]
    search += ["--max-latency-ms", str(ONE_MODEL_MS)]
    labelled = ["model.autoens", "new.csv", "--target", "y"]
    for arguments, script in (
        (["--help"], None),
        (["plugins"], None),
        (["inspect", "new.csv"], READ + "X.describe(); X.nunique(); X.duplicated().sum()"),
        (
            ["predict", "model.autoens", "new.csv", "-o", "out.csv"],
            PREDICT + "pd.DataFrame(p).to_csv('out.csv')",
        ),
        (["evaluate", *labelled], PREDICT + "import sklearn.metrics as m; m.log_loss(y, p)"),
        (["explain", "model.autoens", "new.csv"], PREDICT),
        (["report", "model.autoens"], None),
        (["fit", "new.csv", "--target", "y", *search, *once], FIT),
        (["refit", *labelled, *once], FIT),
    ):
        ours = partial(_python, "-m", "autoens", *arguments)
        yield arguments[0], ours, partial(_python, "-c", script) if script else None
