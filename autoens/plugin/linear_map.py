"""A small linear model on top of other models' scores, for calibrating and for stacking."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from autoens.plugin.blending import softmax

ABSENT_CLASS_SCORE = -30.0


@dataclass(frozen=True)
class LinearMap:
    """Ridge regression if there is one output, and logistic regression if there are more."""

    coefficients: np.ndarray
    """Scores x outputs."""
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None, outputs: int, *, penalty: float
    ) -> LinearMap:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, Ridge

        # Lighter rows mean a stronger penalty. Its own parameter has two names across scikit-learn versions.
        weights = (np.ones(len(y)) if weights is None else weights / weights.mean()) / penalty
        scores = scores.astype(np.float64)
        if outputs == 1:
            ridge = Ridge().fit(scores, y, weights)
            return cls(ridge.coef_[:, None], np.array([ridge.intercept_]))
        classes = np.unique(y)
        coefficients, intercepts = np.zeros((scores.shape[1], outputs)), np.full(outputs, ABSENT_CLASS_SCORE)
        intercepts[classes] = 0
        if len(classes) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                logistic = LogisticRegression().fit(scores, y, weights)
            scored = classes[1:] if len(classes) == 2 else classes
            coefficients[:, scored], intercepts[scored] = logistic.coef_.T, logistic.intercept_
        return cls(coefficients, intercepts)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        mapped = scores @ self.coefficients + self.intercepts
        return mapped if len(self.intercepts) == 1 else softmax(mapped)
