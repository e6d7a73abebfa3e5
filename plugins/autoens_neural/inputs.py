"""What the net sees: each column, and optionally a piecewise-linear encoding of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from autoens.plugin import State

MOST_RAMPS = 320
SAMPLE_ROWS = 4_000


def embedded_width(columns: int, bins: int) -> int:
    return columns + min(MOST_RAMPS, min(columns, 20) * bins)


@dataclass(frozen=True)
class Inputs:
    """A ramp rises from -1 to 1 across one quantile bin of one column, so the net can bend sharply there."""

    columns: np.ndarray
    middles: np.ndarray
    slopes: np.ndarray
    means: np.ndarray
    scales: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, bins: int, seed: int) -> Inputs:
        random = np.random.default_rng(seed)
        sample = X[random.permutation(len(X))[:SAMPLE_ROWS]]
        ordered = np.sort(sample, axis=0)
        varied = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 2) if bins else np.arange(0)
        bins = min(bins, MOST_RAMPS // max(1, len(varied)))
        edges = ordered[np.linspace(0, len(sample) - 1, bins + 1).astype(int)][:, varied]
        at_bin, at_column = np.nonzero(np.diff(edges, axis=0) > 1e-6)
        low, high = edges[at_bin, at_column], edges[at_bin + 1, at_column]
        width = X.shape[1] + len(low)
        raw = cls(
            varied[at_column],
            (low + high) / 2,
            2 / (high - low),
            np.zeros(width, np.float32),
            np.ones(width, np.float32),
        )
        # A column's ramps move together, so each counts for less than a column does.
        scales = np.where(np.arange(width) < X.shape[1], 1, 1 / np.sqrt(max(bins, 1))).astype(np.float32)
        return cls(raw.columns, raw.middles, raw.slopes, raw.transform(sample).mean(axis=0), scales)

    def transform(self, X: np.ndarray) -> np.ndarray:
        ramps = ((X[:, self.columns] - self.middles) * self.slopes).clip(-1, 1)
        return (np.hstack([X, ramps]) - self.means) * self.scales

    def save(self) -> State:
        return dict(vars(self))
