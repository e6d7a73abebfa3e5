"""A learner from any scikit-learn estimator."""

import inspect
import pkgutil
from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens.plugin.blending import softmax
from autoens.plugin.context import Context
from autoens.plugin.records import Learner, Params, State
from autoens.plugin.rows import CLASSIFICATION, Rows, Task


def from_sklearn(name: str, *, classifier: Any = None, regressor: Any = None, **traits: Any) -> Learner:
    """Make a learner from a classifier, a regressor or both. Other keywords are `Learner` fields.

    Each estimator is an instance, a class, a function that takes the parameters, or "module:Name".
    The last keeps listing plugins instant, because nothing is imported until a fit.
    """
    if classifier is None and regressor is None:
        raise TypeError(f"Learner '{name}' needs a classifier, a regressor or both.")

    def fit(params: Params, train: Rows, context: Context) -> SklearnModel:
        source = regressor if train.info.task == "regression" else classifier
        return SklearnModel.fit(_build(source, params), train, context)

    tasks: tuple[Task, ...] = () if classifier is None else CLASSIFICATION
    tasks += () if regressor is None else ("regression",)
    modules = {source.partition(":")[0] for source in (classifier, regressor) if isinstance(source, str)}
    defaults: dict[str, Any] = {"tasks": tasks, "requires": tuple(sorted(modules)), "load": SklearnModel.load}
    return Learner(name, fit, **defaults | traits)


def _build(source: Any, params: Params) -> Any:
    from sklearn.base import clone

    if isinstance(source, str):
        source = pkgutil.resolve_name(source)
    if inspect.isclass(source) or not hasattr(source, "fit"):
        return source(**params)
    return clone(source).set_params(**params)


@dataclass(frozen=True)
class SklearnModel:
    estimator: Any
    """None if the training rows held one class, which most classifiers refuse."""
    classes: np.ndarray | None
    """The class indices that the estimator saw, or None for regression."""
    outputs: int

    @classmethod
    def fit(cls, estimator: Any, train: Rows, context: Context) -> SklearnModel:
        from sklearn.utils.validation import has_fit_parameter

        seeds = [key for key in estimator.get_params() if key.rpartition("__")[2] == "random_state"]
        estimator.set_params(**dict.fromkeys(seeds, context.seed))
        if not has_fit_parameter(estimator, "sample_weight"):
            train = train.without_weights(context.seed)
        classes, y = (
            (None, train.y) if train.info.task == "regression" else np.unique(train.y, return_inverse=True)
        )
        if classes is not None and len(classes) == 1:
            return cls(None, classes, train.info.outputs)
        weighting = {} if train.weights is None else {"sample_weight": train.weights}
        estimator.fit(train.X, y, **weighting)
        return cls(estimator, classes, train.info.outputs)

    def predict(self, X: Any) -> np.ndarray:
        if self.classes is None:
            return np.reshape(self.estimator.predict(X), (-1, 1))
        probabilities = np.zeros((X.shape[0], self.outputs))
        probabilities[:, self.classes] = (
            1 if self.estimator is None else self._probabilities(X, len(self.classes))
        )
        return probabilities

    def _probabilities(self, X: Any, classes: int) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        if hasattr(self.estimator, "decision_function"):
            scores = self.estimator.decision_function(X)
            return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores)
        return np.eye(classes)[self.estimator.predict(X)]

    def save(self) -> State:
        return dict(vars(self))

    @classmethod
    def load(cls, state: State) -> SklearnModel:
        return cls(**state)
