"""Ratios, sums and differences of the most useful numeric columns, which trees find hard to build."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autoens.plugin import State, fields_of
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
        firsts, seconds, scales = self._prepared
        first, second = X.take(firsts, axis=1), X.take(seconds, axis=1)
        with np.errstate(all="ignore"):
            scaled = second * scales
            features = np.concatenate([first / second, first + scaled, first - scaled], axis=1)
        return np.minimum(np.maximum(features, -1e30), 1e30)

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with np.errstate(over="ignore"):
            return self.pairs[:, 0].copy(), self.pairs[:, 1].copy(), self.scales.astype(np.float32)[None]

    def save(self) -> State:
        return fields_of(self)
