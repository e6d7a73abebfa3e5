"""Puts numbers on one scale for linear leaves, and keeps them in the range that training saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autoens.plugin import State


@dataclass(frozen=True)
class Bounds:
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, categorical: Sequence[int]) -> Bounds:
        X = X.astype(np.float64)  # Squares of the largest values overflow single precision.
        low, high, centre, spread = (of(X, axis=0) for of in (np.nanmin, np.nanmax, np.nanmean, np.nanstd))
        kept = ~(spread > 0)
        kept[list(categorical)] = True
        low[kept], high[kept], centre[kept], spread[kept] = -np.inf, np.inf, 0, 1
        return cls(low, high, centre, spread)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return ((X.clip(self.low, self.high) - self.centre) / self.spread).astype(np.float32)

    def save(self) -> State:
        return dict(vars(self))
