"""Naive Bayes: a normal law for each number, and a table of frequencies for each category."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import (
    CLASSIFICATION,
    Context,
    Learner,
    Params,
    Rows,
    State,
    TableInfo,
    read_settings,
    softmax,
)
from autoens_sklearn.scaling import fit_scale, rescale

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(frozen=True)
class Settings:
    var_smoothing: float = 1e-3
    """The share of a column's variance that is added to its variance in every class."""
    alpha: float = 1.0
    """Imagined rows of every level in every class."""


@dataclass(frozen=True)
class NaiveBayes:
    priors: np.ndarray
    is_number: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    """Classes in the training rows x numbers, like `means`."""
    log_frequencies: list[np.ndarray]
    """For each category, levels x classes in the training rows."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        seen, numbers = self.priors > 0, rescale(X[:, self.is_number], self.scale)
        # With the square multiplied out, all the classes take two matrix products.
        pulls = self.means / self.variances
        surprises = np.square(numbers, dtype=np.float64) @ (1 / self.variances).T - 2 * (numbers @ pulls.T)
        surprises += (self.means * pulls + np.log(self.variances)).sum(axis=1)
        scores = np.log(self.priors[seen]) - surprises / 2
        for codes, table in zip(X[:, ~self.is_number].astype(int).T, self.log_frequencies, strict=True):
            scores += table[_slots(codes, len(table) - 1)]
        probabilities = np.zeros((len(X), len(seen)))
        probabilities[:, seen] = softmax(scores)
        return probabilities

    def save(self) -> State:
        return dict(vars(self))


def _slots(codes: np.ndarray, levels: int | np.ndarray) -> np.ndarray:
    """Missing and unknown levels share one slot after the known ones."""
    return np.where((codes >= 0) & (codes < levels), codes, levels)


def fit(params: Params, train: Rows, context: Context) -> NaiveBayes:
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    settings = read_settings(Settings, params)
    if train.weights is not None:  # A class with no weight has no mean.
        train = train.take(np.flatnonzero(train.weights))
    levels = np.array(train.info.levels)
    is_number, totals = levels == 0, np.bincount(train.y, train.weights, train.info.outputs)
    scale = fit_scale(train.X[:, is_number], "standard")
    means = variances = np.ones((np.count_nonzero(totals), 0))
    if is_number.any():
        normal = GaussianNB(var_smoothing=0).fit(
            rescale(train.X[:, is_number], scale), train.y, train.weights
        )
        means, variances = normal.theta_, normal.var_ + max(settings.var_smoothing, 1e-12)
    tables = []
    if not is_number.all():
        counter = CategoricalNB(alpha=settings.alpha, min_categories=levels[~is_number] + 1)
        counter.fit(_slots(train.X[:, ~is_number].astype(int), levels[~is_number]), train.y, train.weights)
        tables = [table.T for table in counter.feature_log_prob_]
    return NaiveBayes(totals / totals.sum(), is_number, scale, means, variances, tables)


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "var_smoothing": trial.suggest_float("var_smoothing", 1e-6, 3, log=True),
        "alpha": trial.suggest_float("alpha", 0.01, 30, log=True),
    }


LEARNER = Learner(
    "naive_bayes",
    fit,
    space,
    view="ordinal",
    tasks=CLASSIFICATION,
    requires=("sklearn.naive_bayes",),
    cost=lambda params, info: 3e-3 + 5e-8 * info.rows * info.columns,
    opt_in=True,
    load=lambda state: NaiveBayes(**state),
)
