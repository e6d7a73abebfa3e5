"""The features that the process is built on: lines and ramps for numbers, and flags for categories."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from autoens.plugin import DenseEncoder, Rows, State

KINDS = LINE, RAMP, FLAG = range(3)


class Feature(NamedTuple):
    source: int
    """A column of the dense view."""
    kind: int
    scale: float
    low: float = -np.inf
    high: float = np.inf


@dataclass(frozen=True)
class Basis:
    """Each array has a value for each feature."""

    dense: DenseEncoder
    sources: np.ndarray
    kinds: np.ndarray
    scales: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    means: np.ndarray

    @classmethod
    def fit(cls, train: Rows, ramps: int) -> Basis:
        dense = DenseEncoder.fit(train.X, train.info.levels)
        X, numbers = dense.transform(train.X).astype(np.float64), len(dense.numbers)
        features = [Feature(source, FLAG, 1.0) for source in range(numbers, dense.width)]
        for source, values in enumerate(X.T[:numbers]):
            features += [Feature(source, LINE, 1 / max(values.std(), 0.05)), *_ramps(source, values, ramps)]
        sources, kinds, scales, lows, highs = map(np.array, zip(*features, strict=True))
        return cls(dense, sources, kinds, scales, lows, highs, X[:, sources].clip(lows, highs).mean(axis=0))

    @property
    def columns(self) -> np.ndarray:
        """The table's column that each feature comes from."""
        return np.concatenate([self.dense.numbers, self.dense.flagged, self.dense.hot_columns])[self.sources]

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = self.dense.transform(X).take(self.sources, axis=1)
        return (np.minimum(np.maximum(values, self.lows), self.highs) - self.means) * self.scales

    def save(self) -> State:
        return vars(self) | {"dense": self.dense.save()}

    @classmethod
    def load(cls, state: State) -> Basis:
        return cls(**state | {"dense": DenseEncoder(**state["dense"])})


def _ramps(source: int, values: np.ndarray, count: int) -> list[Feature]:
    """Each rises from one quantile to the next, so that together they can draw any curve."""

    def quantiles(among: np.ndarray, parts: int) -> np.ndarray:
        return np.unique(np.quantile(among, np.linspace(0, 1, parts + 1), method="nearest"))

    distinct = np.unique(values)
    if not count or len(distinct) < 3:
        return []
    knots = quantiles(values, count)
    if len(knots) <= count // 2:  # One value takes up most of the quantiles.
        knots = np.union1d(knots, quantiles(distinct, count // 2))
    rise = 2 / np.sqrt(len(knots) - 1)
    return [Feature(source, RAMP, rise / (high - low), low, high) for low, high in pairwise(knots)]
