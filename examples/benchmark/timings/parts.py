"""Learners, combiners and metrics, each called as the search calls it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.special import softmax
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn import metrics as scores
from sklearn.calibration import CalibratedClassifierCV
from sklearn.kernel_ridge import KernelRidge
from tables import Generated, Pairs

from autoens.plugin import Context, Learner, Loss, Rows, TableInfo
from autoens.registry import installed

PREDICTED_ROWS, MEMBERS = 2_000, 6
EXACT_KERNEL_ROWS = 5_000


def _rivals(rows: int) -> dict[str, Any]:
    """By learner, the estimator with the same settings. Few stages keep the whole table to minutes."""
    boosting = partial(ensemble.GradientBoostingClassifier, n_estimators=2, max_features=1)
    net = partial(neural_network.MLPClassifier, max_iter=4)
    rivals = {
        "lightgbm(boost_rounds=4, feature_fraction=0.2)": LGBMClassifier(
            n_estimators=4, num_leaves=24, min_child_samples=8, colsample_bytree=0.2, n_jobs=1, verbose=-1
        ),
        "mlp(epochs=4)": net((128, 128)),
        "mlp_rprop(epochs=4)": net((16,), batch_size=rows),
        "kernel": KernelRidge(kernel="rbf") if rows <= EXACT_KERNEL_ROWS else None,
        "linear": linear_model.LogisticRegression(),
        "random_forest(trees=4, max_features='sqrt')": ensemble.RandomForestClassifier(4),
        "extra_trees(trees=8, max_features='sqrt')": ensemble.ExtraTreesClassifier(8),
        "decision_tree(max_depth=6)": tree.DecisionTreeClassifier(max_depth=6),
        "knn": neighbors.KNeighborsClassifier(),
        "svm": CalibratedClassifierCV(svm.SVC(), cv=3, ensemble=False),
        "naive_bayes": naive_bayes.GaussianNB(),
        "gradient_boosting(boost_rounds=2, max_features=1)": boosting(),
        "boosted_stumps(boost_rounds=2, max_features=1)": boosting(max_depth=1),
        "bag(naive_bayes, bag_count=4)": ensemble.BaggingClassifier(naive_bayes.GaussianNB(), 4),
        "boost(naive_bayes, boost_rounds=4)": ensemble.AdaBoostClassifier(
            naive_bayes.GaussianNB(), n_estimators=4
        ),
    }
    return rivals | _rivals_of_extras()


def _rivals_of_extras() -> dict[str, Any]:
    from catboost import CatBoostClassifier
    from xgboost import XGBClassifier

    return {
        "catboost(boost_rounds=2, depth=3)": CatBoostClassifier(
            2, depth=3, thread_count=1, verbose=0, allow_writing_files=False
        ),
        "xgboost(boost_rounds=2, max_depth=3)": XGBClassifier(n_estimators=2, max_depth=3, n_jobs=1),
    }


def learners(table: Generated) -> Pairs:
    """A fit, and then a prediction for 2,000 rows."""
    X, new = (np.array(frame, np.float32, order="C") for frame in (table.X, table.new[:PREDICTED_ROWS]))
    task: Any = "binary" if table.classes == 2 else "multiclass"
    train = Rows(X, table.y, TableInfo(task, len(X), (0,) * X.shape[1], table.classes, loss="log"))

    def ours(learner: Learner) -> object:
        context = Context(stages=learner.fixed.get(learner.stages or ""))
        return learner.fit(learner.fixed, train, context).predict(new)

    def plain(rival: Any) -> object:
        if isinstance(rival, KernelRidge):
            return rival.fit(X, train.targets()).predict(new)
        return rival.fit(X, table.y).predict_proba(new)

    for name, rival in _rivals(len(X)).items():
        learner = installed().resolve("learner", name)
        if not learner.declines(train.info):
            yield (
                name.partition("(")[0],
                partial(ours, learner),
                None if rival is None else partial(plain, rival),
            )


def _guesses(table: Generated, members: int) -> np.ndarray:
    noise = np.random.default_rng(0).normal(size=(members, len(table.y), table.classes))
    return softmax(noise + np.eye(table.classes)[table.y], axis=2).astype(np.float32)


def combiners(table: Generated) -> Pairs:
    """A fit on six members, and then a prediction."""
    oof, y = _guesses(table, MEMBERS), table.y

    def ours(combiner: Any) -> object:
        return combiner.fit({}, oof, y, None, Loss("log")).predict(oof)

    def stacked() -> object:
        features = np.log(np.hstack(list(oof)))
        return linear_model.LogisticRegression().fit(features, y).predict_proba(features)

    def voted() -> object:
        return np.eye(table.classes)[oof.argmax(axis=2)].mean(axis=0)

    def best() -> object:
        return min(oof, key=lambda member: scores.log_loss(y, member))

    rivals: dict[str, Callable[[], object]] = dict.fromkeys(
        ("stack", "logit", "calibrated", "greedy"), stacked
    )
    rivals |= {"best": best, "vote": voted, "weighted_vote": voted}
    rivals |= dict.fromkeys(("mean", "weighted", "soft_vote"), partial(np.average, oof, 0, np.ones(MEMBERS)))
    for combiner in installed().all("combiner"):
        yield combiner.name, partial(ours, combiner), rivals.get(combiner.name)


def metrics(table: Generated) -> Pairs:
    y, binary, probabilities = table.y, table.classes == 2, _guesses(table, 1)[0]
    averaged = {"average": "binary" if binary else "macro"}
    rivals: dict[str, Any] = {
        **{
            name: partial(getattr(scores, f"{name}_score"), **averaged)
            for name in ("precision", "recall", "f1")
        },
        **{name: getattr(scores, f"{name}_score") for name in ("accuracy", "balanced_accuracy", "r2")},
        "mcc": scores.matthews_corrcoef,
        "roc_auc": partial(scores.roc_auc_score, multi_class="ovr"),
        "average_precision": scores.average_precision_score,
        "log_loss": scores.log_loss,
        "brier": scores.brier_score_loss,
        "mse": scores.mean_squared_error,
        "rmse": scores.root_mean_squared_error,
        "rmsle": scores.root_mean_squared_log_error,
        "mae": scores.mean_absolute_error,
        "mape": scores.mean_absolute_percentage_error,
    }
    forms = {"labels": probabilities.argmax(axis=1), "values": probabilities[:, 0]}
    for metric in installed().all("metric"):
        predicted, rival = forms.get(metric.reads, probabilities), rivals.get(metric.name)
        given = predicted[:, 1] if binary and predicted.ndim == 2 else predicted
        yield metric.name, partial(metric.score, y, predicted, None), rival and partial(rival, y, given)
