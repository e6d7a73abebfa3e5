"""Features from the targets of the training rows that lie nearest to a row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

from autoens.plugin import State, fields_of

PARTS = 10
JITTER = 1e-6


@dataclass(frozen=True)
class Nearby(ABC):
    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    points: np.ndarray
    signals: np.ndarray
    """For each point, the values that are averaged."""
    COUNT: ClassVar[int]
    SLACK: ClassVar[float] = 0.0
    """The rows that are found may be this share further off than the nearest."""

    @abstractmethod
    def describe(self, distances: np.ndarray, signals: np.ndarray) -> np.ndarray:
        """Features from rows x COUNT distances, and rows x COUNT x signals."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        points = placed(X.take(self.columns, axis=1), self.centre, self.spread)
        return self._around(self._index, self.signals, points)

    def cross_fitted(self, parts: np.ndarray) -> np.ndarray:
        """The training rows' own features, each from the other parts, so that none sees its own target."""
        blocks = [
            self._around(tree_of(self.points[~own]), self.signals[~own], self.points[own])
            for own in (parts == part for part in np.unique(parts))
        ]
        return np.concatenate(blocks, dtype=np.float32)[np.argsort(np.argsort(parts, kind="stable"))]

    @classmethod
    def has_enough(cls, parts: np.ndarray) -> bool:
        return len(parts) - int(np.bincount(parts).max()) >= cls.COUNT

    def save(self) -> State:
        return fields_of(self)

    @cached_property
    def _index(self) -> Any:
        return tree_of(self.points)

    def _around(self, tree: Any, signals: np.ndarray, points: np.ndarray) -> np.ndarray:
        distances, nearest = tree.query(points, self.COUNT, eps=self.SLACK)
        return self.describe(distances, signals.take(nearest, axis=0))


def centre_and_spread(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre, spread = np.nanmean(X, axis=0, dtype=np.float64), np.nanstd(X, axis=0, dtype=np.float64)
    return np.where(np.isnan(centre), 0, centre), np.where(spread > 0, spread, 1)


def placed(X: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """A missing value goes to the centre."""
    points = (X - centre) / spread
    return np.where(np.isnan(points), 0, points)


def tree_of(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree

    # Equal points cannot be parted, and every query would then visit them all.
    return KDTree(points + np.random.default_rng(0).normal(0, JITTER, points.shape), balanced_tree=False)


def running_means(signals: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """Each signal's mean over each count of the nearest rows."""
    return (_averaging(counts, signals.shape[1]) @ signals).reshape(len(signals), -1)


@cache
def _averaging(counts: tuple[int, ...], found: int) -> np.ndarray:
    return np.array([(np.arange(found) < count) / count for count in counts])
