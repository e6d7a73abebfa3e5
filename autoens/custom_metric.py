"""Makes a `Metric` from a scikit-learn scorer or a plain function of (y_true, y_pred)."""

import inspect
import warnings
from annotationlib import Format
from typing import Any

import numpy as np

from autoens.data.target import Target
from autoens.errors import InputError
from autoens.plugin import Metric


def positive_comes_first(target: Target) -> bool:
    """Metrics expect the positive class second, so such a target is flipped for them."""
    return target.task == "binary" and target.positive == 0


def metric_from_callable(function: Any, target: Target) -> Metric:
    if not callable(function):
        raise InputError(
            f"metric must be a name, a Metric, a scikit-learn scorer or a function, not {function!r}."
        )
    inner = getattr(function, "_score_func", function)
    name = getattr(inner, "__name__", "custom").replace("<lambda>", "custom")
    # Annotations may name what only a type checker imports.
    parameters = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
    second_argument = "".join(list(parameters)[1:2])
    is_scorer = inner is not function or second_argument == "X"
    wanted = str(getattr(function, "_response_method", "proba")) if is_scorer else second_argument
    soft = target.classes is not None and any(word in wanted for word in ("prob", "score", "decision"))

    def score(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
        # The user's code sees labels and columns as the user knows them.
        if positive_comes_first(target):
            y, predicted = 1 - y, predicted[:, ::-1] if soft else 1 - predicted
        if target.classes is not None:
            y, predicted = target.decode(y), predicted if soft else target.decode(predicted)
        weighting = {} if weights is None else {"sample_weight": weights}
        with warnings.catch_warnings(action="ignore"):  # Poor thresholds and baselines are scored on purpose.
            if is_scorer:
                return function(_replaying(predicted, target), predicted, y, **weighting)
            return function(
                y, predicted[:, 1] if soft and target.task == "binary" else predicted, **weighting
            )

    reads: Any = "values" if target.classes is None else "probabilities" if soft else "labels"
    maximize = is_scorer or _rewards_truth(score, name, target, soft)
    return Metric(name, score, "maximize" if maximize else "minimize", reads, (target.task,))


def _rewards_truth(score: Any, name: str, target: Target, soft: bool) -> bool:
    """A plain function does not say which way is better, so it is shown right and wrong predictions."""
    classes = 0 if target.classes is None else len(target.classes)
    y: np.ndarray = np.tile(np.arange(classes), 10) if classes else np.linspace(1, 2, 20)
    right, wrong = y, np.roll(y, 1)
    if soft:
        right, wrong = (0.9 * np.eye(classes)[labels] + 0.1 / classes for labels in (right, wrong))
    try:
        return bool(score(y, right, None) > score(y, wrong, None))
    except Exception as error:
        raise InputError(f"Metric '{name}' fails on this target: {error}") from error


def _replaying(predicted: np.ndarray, target: Target) -> Any:
    """An estimator that answers with predictions already made, for a scorer to call."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    class Regressor(RegressorMixin, BaseEstimator):
        def predict(self, X: Any) -> np.ndarray:
            return predicted

    class Classifier(ClassifierMixin, BaseEstimator):
        classes_ = target.classes

        def predict(self, X: Any) -> np.ndarray:
            return predicted if predicted.ndim == 1 else target.decode(predicted.argmax(axis=1))

        def predict_proba(self, X: Any) -> np.ndarray:
            return predicted

    return Regressor() if target.classes is None else Classifier()
