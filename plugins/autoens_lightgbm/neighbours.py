"""The mean target of the nearest rows in the plane of two columns, such as latitude and longitude."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from autoens.plugin import Rows, State

CANDIDATE_COLUMNS = 6
SCREENING_ROWS = 2_500
COUNTS = np.array([3, 10, 30])
PARTS = 10
JITTER = 1e-6


@dataclass(frozen=True)
class Neighbours:
    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    points: np.ndarray
    signals: np.ndarray
    """For each point, the target and what a linear fit of the other columns leaves of it."""

    @classmethod
    def fit(
        cls, train: Rows, ranking: np.ndarray, signals: np.ndarray, option: bool
    ) -> tuple[Neighbours, np.ndarray] | None:
        numbers = [column for column in ranking if not train.info.levels[column]][: 2 * CANDIDATE_COLUMNS]
        parts = train.parts(PARTS, seed=0)
        if len(numbers) < 2 or len(train) - np.bincount(parts).max() < COUNTS[-1]:
            return None
        X = train.X[:, numbers].astype(np.float64)
        centre, spread = np.nan_to_num(np.nanmean(X, axis=0)), np.nanstd(X, axis=0)
        spread = np.where(spread > 0, spread, 1)
        points = np.nan_to_num((X - centre) / spread)
        pair = _best_plane(points[:, :CANDIDATE_COLUMNS], _residuals(points, signals), parts)
        signals = np.hstack([signals, _residuals(np.delete(points, pair, axis=1), signals)], dtype=np.float32)
        self = cls(np.array(numbers)[pair], centre[pair], spread[pair], points[:, pair], signals)

        cross_fitted = np.empty((len(train), len(COUNTS) * signals.shape[1] + 1), np.float32)
        for own in (parts == part for part in np.unique(parts)):
            cross_fitted[own] = _around(_tree(self.points[~own]), signals[~own], self.points[own], COUNTS)
        return self, cross_fitted

    @cached_property
    def _index(self) -> Any:
        return _tree(self.points)

    def transform(self, X: np.ndarray) -> np.ndarray:
        points = (X[:, self.columns] - self.centre) / self.spread
        return _around(self._index, self.signals, np.where(np.isnan(points), 0, points), COUNTS)

    def save(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "_index"}


def _best_plane(points: np.ndarray, residuals: np.ndarray, parts: np.ndarray) -> list[int]:
    """The pair of columns in which near rows best foretell what a linear fit misses."""
    rows = np.random.default_rng(0).permutation(len(points))[:SCREENING_ROWS]
    asked, known = rows[parts[rows] < 3], rows[parts[rows] >= 3]
    counts = np.array([min(8, len(known))])

    def error(pair: list[int]) -> float:
        guesses = _around(_tree(points[known][:, pair]), residuals[known], points[asked][:, pair], counts)
        return float(np.square(residuals[asked] - 0.7 * guesses[:, :-1]).sum())

    pairs = [list(pair) for pair in itertools.combinations(range(points.shape[1]), 2)]
    return min(pairs, key=error) if len(asked) and len(known) else pairs[0]


def _residuals(points: np.ndarray, signals: np.ndarray) -> np.ndarray:
    centred = signals - signals.mean(axis=0)
    return centred - points @ np.linalg.solve(points.T @ points + np.eye(points.shape[1]), points.T @ centred)


def _tree(points: np.ndarray) -> Any:
    from scipy.spatial import KDTree

    # Equal points cannot be parted, and every query would then visit them all.
    return KDTree(points + np.random.default_rng(0).normal(0, JITTER, points.shape), balanced_tree=False)


def _around(tree: Any, signals: np.ndarray, points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Mean signals over each count of neighbours, then the distance to the last."""
    distances, nearest = (np.reshape(found, (len(points), -1)) for found in tree.query(points, counts[-1]))
    means = np.cumsum(signals[nearest], axis=1)[:, counts - 1] / counts[:, None]
    return np.hstack([means.reshape(len(points), -1), distances[:, -1:]])
