"""Ratios and products of the most useful amounts. A net finds sums by itself, but not these."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autoens.plugin import State, fields_of
from autoens_features.probe import Probe

COLUMNS = 6
SHIFT = 0.05
"""The share of its mean that is added to a column that holds zeros."""


@dataclass(frozen=True)
class Proportions:
    """They are on a log scale, where a small divisor makes no outlier."""

    columns: np.ndarray
    least: np.ndarray
    shifts: np.ndarray
    signs: np.ndarray
    """Columns x features: how the logarithms add up."""

    @classmethod
    def fit(cls, probe: Probe, option: str) -> tuple[Proportions, np.ndarray] | None:
        X = probe.train.X
        amounts = (at for at in probe.numbers if 0 <= np.fmin.reduce(X[:, at]) < np.fmax.reduce(X[:, at]))
        columns = np.array(list(itertools.islice(amounts, COLUMNS)))
        if len(columns) < 2:
            return None
        least, means = np.nanmin(X[:, columns], axis=0), np.nanmean(X[:, columns], axis=0, dtype=np.float64)
        signs = [
            first + sign * second
            for sign in ((-1, 1) if option == "products" else (-1,))
            for first, second in itertools.combinations(np.eye(len(columns)), 2)
        ]
        self = cls(columns, least, np.where(least > 0, 0, SHIFT * means), np.column_stack(signs))
        return self, self.transform(X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        logarithms = np.log(np.maximum(X.take(self.columns, axis=1), self.least) + self.shifts)
        first, second, sign = self._pairs
        return logarithms.take(first, axis=1) + sign * logarithms.take(second, axis=1)

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Unlike a product with `signs`, these let a missing value spoil only the features that use it."""
        first, second = self.signs.T.nonzero()[1].reshape(-1, 2).T.copy()
        return first, second, self.signs.sum(axis=0, keepdims=True) - 1

    def save(self) -> State:
        return fields_of(self)
