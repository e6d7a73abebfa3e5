"""The mean target of the nearest rows in the plane of two columns, such as latitude and longitude."""

import itertools

import numpy as np

from autoens_features.nearby import PARTS, Nearby, centre_and_spread, placed, running_means, tree_of
from autoens_features.probe import Probe

CANDIDATE_COLUMNS = 6
SCREENING_ROWS, SCREENING_COUNT = 2_500, 8
COUNTS = (3, 10, 30)


class Neighbours(Nearby):
    """The signals are the target, and what a linear fit of the other columns leaves of it."""

    COUNT = COUNTS[-1]

    @classmethod
    def fit(cls, probe: Probe, option: bool) -> tuple[Neighbours, np.ndarray] | None:
        numbers, parts = np.array(probe.numbers[: 2 * CANDIDATE_COLUMNS]), probe.train.parts(PARTS, seed=0)
        if len(numbers) < 2 or not cls.has_enough(parts):
            return None
        X, signals = probe.train.X[:, numbers], probe.signals()
        centre, spread = centre_and_spread(X)
        points = placed(X, centre, spread)
        pair = _best_plane(points[:, :CANDIDATE_COLUMNS], _residuals(points, signals), parts)
        signals = np.hstack([signals, _residuals(np.delete(points, pair, axis=1), signals)], dtype=np.float32)
        self = cls(numbers[pair], centre[pair], spread[pair], points[:, pair], signals)
        return self, self.cross_fitted(parts)

    def describe(self, distances: np.ndarray, signals: np.ndarray) -> np.ndarray:
        return np.concatenate([running_means(signals, COUNTS), distances[:, -1:]], axis=1)


def _best_plane(points: np.ndarray, residuals: np.ndarray, parts: np.ndarray) -> list[int]:
    """The pair of columns in which near rows best foretell what a linear fit misses."""
    rows = np.random.default_rng(0).permutation(len(points))[:SCREENING_ROWS]
    asked, known = rows[parts[rows] < 3], rows[parts[rows] >= 3]

    def error(pair: list[int]) -> float:
        _, nearest = tree_of(points[known][:, pair]).query(points[asked][:, pair], SCREENING_COUNT)
        return float(np.square(residuals[asked] - 0.7 * residuals[known][nearest].mean(axis=1)).sum())

    pairs = [list(pair) for pair in itertools.combinations(range(points.shape[1]), 2)]
    return min(pairs, key=error) if len(asked) and len(known) >= SCREENING_COUNT else pairs[0]


def _residuals(points: np.ndarray, signals: np.ndarray) -> np.ndarray:
    centred = signals - signals.mean(axis=0)
    return centred - points @ np.linalg.solve(points.T @ points + np.eye(points.shape[1]), points.T @ centred)
