"""Applies the user's metric to predictions, and turns probabilities into labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens import registry
from autoens.custom_metric import metric_from_callable, positive_comes_first
from autoens.data.target import Target
from autoens.errors import InputError
from autoens.plugin import Loss, Metric


@dataclass(frozen=True)
class Scorer:
    """A metric, bound to one target. Predictions are always rows x outputs."""

    metric: Metric
    target: Target

    @classmethod
    def resolve(cls, metric: Any, target: Target) -> Scorer:
        """From None, a name, a `Metric`, a scikit-learn scorer or a function of (y_true, y_pred)."""
        if metric is None:
            metric = "rmse" if target.task == "regression" else "log_loss"
        if isinstance(metric, str):
            metric = registry.installed().get("metric", metric)
        elif not isinstance(metric, Metric):
            metric = metric_from_callable(metric, target)
        if target.task not in metric.tasks:
            usable = [
                other.name for other in registry.installed().all("metric") if target.task in other.tasks
            ]
            raise InputError(
                f"Metric '{metric.name}' does not apply to a {target.task} target. "
                f"Choose from: {', '.join(usable)}."
            )
        return cls(metric, target)

    @property
    def loss(self) -> Loss:
        if self.target.task != "regression":
            return Loss("log", self.error)
        return Loss("absolute" if self.metric.absolute else "squared", self.error)

    def score(self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The metric in its natural units and sign."""
        if positive_comes_first(self.target):
            predicted, y = predicted[:, ::-1], 1 - y
        if self.metric.reads == "values":
            predicted = predicted[:, 0]
        elif self.metric.reads == "labels":
            predicted = predicted.argmax(axis=1)
        return float(self.metric.score(y, predicted, weights))

    def error(self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The metric with lower being better."""
        return self.error_of(self.score(predicted, y, weights))

    def error_of(self, score: float) -> float:
        if np.isnan(score):
            return np.inf
        return -score if self.metric.direction == "maximize" else score

    def baseline(self, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The best prediction that ignores the features, for each row."""
        if self.target.classes is not None:
            shares = np.bincount(y, weights, len(self.target.classes))
            return np.tile(shares / shares.sum(), (len(y), 1))
        median = np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
        return np.full((len(y), 1), median if self.metric.absolute else np.average(y, weights=weights))

    def check(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        """Try the metric before any time is spent."""
        try:
            score = self.score(self.baseline(y, weights), y, weights)
        except Exception as error:
            raise InputError(f"Metric '{self.metric.name}' fails on this target: {error}") from error
        if not np.isfinite(score):
            raise InputError(f"Metric '{self.metric.name}' gives {score} on this target.")

    def tilt(self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Factors on the class probabilities under which the likeliest class scores best.

        With two classes, factors (t, 1 - t) put the threshold for the second class at t.
        """
        even = np.ones(predicted.shape[1])
        if self.metric.reads != "labels":
            return even
        if self.target.task == "binary":
            odds = np.quantile(predicted[:, 1], np.linspace(0, 1, 22)[1:-1])
            thresholds = np.unique(np.concatenate([odds, np.linspace(0.02, 0.98, 25)]))
            options = np.column_stack([thresholds, 1 - thresholds])
        else:
            shares = np.bincount(y, weights, len(even)) + 1
            options = shares ** -np.linspace(0, 1, 9)[:, None]
        errors = np.array([self.error(predicted * option, y, weights) for option in options])
        # The middle of a good stretch holds up on new rows better than one lucky point does.
        smoothed = np.convolve(np.pad(errors, 2, mode="edge"), [1, 2, 3, 2, 1], mode="valid")
        best = smoothed.argmin()
        return options[best] if errors[best] < self.error(predicted, y, weights) else even
