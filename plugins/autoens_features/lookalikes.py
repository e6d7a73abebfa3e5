"""The targets of the rows that are most alike in the useful columns, and how alike those are.

With the distances, trees can learn where near rows are to be trusted.
"""

import numpy as np

from autoens_features.nearby import PARTS, Nearby, centre_and_spread, placed, running_means
from autoens_features.probe import Probe

FEWEST_COLUMNS, MOST_COLUMNS, CELLS = 10, 30, 150_000
"""Searching many rows in many columns is slow, so a longer table gets fewer."""
CLASSES = 8
GAIN_POWER = 0.25
"""A column is stretched by this power of its gain."""
COUNTS = (1, 4)
TOUCHING = 1e-3


class Lookalikes(Nearby):
    COUNT, SLACK = 16, 2.0

    @classmethod
    def fit(cls, probe: Probe, option: bool) -> tuple[Lookalikes, np.ndarray] | None:
        count = np.clip(CELLS // len(probe.train), FEWEST_COLUMNS, MOST_COLUMNS)
        numbers = np.array([column for column in probe.numbers[:count] if probe.gains[column] > 0])
        parts = probe.train.parts(PARTS, seed=0)
        if len(numbers) < 2 or not cls.has_enough(parts):
            return None
        X, gains = probe.train.X[:, numbers], probe.gains[numbers]
        centre, spread = centre_and_spread(X)
        spread /= (gains / gains.max()) ** GAIN_POWER
        self = cls(
            numbers, centre, spread, placed(X, centre, spread), probe.signals(CLASSES).astype(np.float32)
        )
        return self, self.cross_fitted(parts)

    def describe(self, distances: np.ndarray, signals: np.ndarray) -> np.ndarray:
        distances = distances + TOUCHING
        first, pulls = distances[:, :1], np.square(distances[:, :1] / distances)
        pulled = np.vecmat(pulls, signals) / pulls.sum(axis=1, keepdims=True)
        features = [running_means(signals, COUNTS), pulled, first, first / distances[:, -1:]]
        return np.concatenate(features, axis=1)
