"""A linear model as plain arrays: a learner in itself, and a part of others."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens.plugin.blending import softmax
from autoens.plugin.records import State

ABSENT_CLASS_SCORE = -30.0


@dataclass(frozen=True)
class LinearMap:
    """Ridge regression if there is one output, and logistic regression if there are more."""

    coefficients: np.ndarray
    """Scores x outputs."""
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls,
        scores: Any,
        y: np.ndarray,
        weights: np.ndarray | None,
        outputs: int,
        *,
        penalty: float,
        l1: bool = False,
        steps: int = 100,
    ) -> LinearMap:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import Lasso, LogisticRegression, Ridge

        # Lighter rows mean a stronger penalty. Its own parameter has two names across scikit-learn versions.
        weights = (np.ones(len(y)) if weights is None else weights / weights.mean()) / penalty
        classes = np.unique(y) if outputs > 1 else np.arange(1)
        coefficients, intercepts = np.zeros((scores.shape[1], outputs)), np.full(outputs, ABSENT_CLASS_SCORE)
        intercepts[classes] = 0
        if outputs == 1:
            model = Lasso(penalty / len(y), max_iter=5 * steps) if l1 else Ridge()
        elif len(classes) > 1:
            model = LogisticRegression(
                l1_ratio=float(l1), solver="saga" if l1 else "lbfgs", max_iter=steps, random_state=0
            )
        else:
            return cls(coefficients, intercepts)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # Ridge solves its normal equations, which single precision is too coarse for.
            model.fit(scores.astype(np.float64) if outputs == 1 else scores, y, weights)
        scored = classes[1:] if len(classes) == 2 else classes
        coefficients[:, scored], intercepts[scored] = np.atleast_2d(model.coef_).T, model.intercept_
        return cls(coefficients, intercepts)

    def scores(self, X: Any) -> np.ndarray:
        """Before the softmax."""
        return X @ self.coefficients + self.intercepts

    def predict(self, X: Any) -> np.ndarray:
        return self.scores(X) if len(self.intercepts) == 1 else softmax(self.scores(X))

    def save(self) -> State:
        return dict(vars(self))
