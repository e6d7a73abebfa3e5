"""Ratios, sums and differences of the most useful numeric columns, which trees find hard to build."""

import itertools
from dataclasses import dataclass

import numpy as np

from autoens.plugin import State
from autoens_features.probe import Probe

COLUMNS = 6


@dataclass(frozen=True)
class Arithmetic:
    pairs: np.ndarray
    scales: np.ndarray
    """For each pair, the factor that gives its second column the spread of its first."""

    @classmethod
    def fit(cls, probe: Probe, option: bool) -> tuple[Arithmetic, np.ndarray] | None:
        train, columns = probe.train, probe.numbers[:COLUMNS]
        spreads = {column: np.nanstd(train.X[:, column], dtype=np.float64) for column in columns}
        pairs = list(itertools.combinations([column for column in columns if spreads[column] > 0], 2))
        if not pairs:
            return None
        self = cls(np.array(pairs), np.array([spreads[first] / spreads[second] for first, second in pairs]))
        return self, self.transform(train.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        first, second = X.take(self.pairs[:, 0], axis=1), X.take(self.pairs[:, 1], axis=1)
        with np.errstate(all="ignore"):
            scaled = second * self.scales.astype(np.float32)
            features = np.concatenate([first / second, first + scaled, first - scaled], axis=1)
        return np.minimum(np.maximum(features, -1e30), 1e30)

    def save(self) -> State:
        return dict(vars(self))
