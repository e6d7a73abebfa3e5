"""What the net sees: each column, and optionally ramps and waves along it."""

from dataclasses import dataclass, replace

import numpy as np

from autoens.plugin import State

MOST_RAMPS, MOST_WAVES, WAVES_PER_COLUMN = 800, 200, 12
WAVES_FROM_VALUES = 9
SAMPLE_ROWS = 4_000


def embedded_width(columns: int, bins: int, frequency: float) -> int:
    """A guess, since a column with few values has few ramps."""
    varied = min(columns, 12)
    return columns + min(MOST_RAMPS, varied * bins) + (varied * WAVES_PER_COLUMN if frequency else 0)


@dataclass(frozen=True)
class Inputs:
    """A ramp rises from -1 to 1 across one quantile bin of one column, so the net can bend sharply there.

    A wave is a sine of one column, at a random frequency. Waves suit a boundary that winds.
    """

    columns: np.ndarray
    middles: np.ndarray
    slopes: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    waves: int
    """How many of the last `columns` give waves. The others give ramps."""

    @classmethod
    def fit(cls, X: np.ndarray, bins: int, frequency: float, seed: int) -> Inputs:
        random = np.random.default_rng(seed)
        sample = X[random.permutation(len(X))[:SAMPLE_ROWS]]
        ordered = np.sort(sample, axis=0)
        values = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
        ramps = _ramps(ordered, np.flatnonzero(values > 3), bins)
        waves = _waves(np.flatnonzero(values >= WAVES_FROM_VALUES), frequency, random)
        columns, *numbers = map(np.concatenate, zip(ramps, waves, strict=True))
        middles, slopes, scales = (part.astype(np.float32) for part in numbers)
        scales = np.concatenate([np.ones(X.shape[1], np.float32), scales])
        uncentred = cls(columns, middles, slopes, np.zeros_like(scales), scales, len(waves[0]))
        return replace(uncentred, means=uncentred.transform(sample).mean(axis=0) / scales)

    def transform(self, X: np.ndarray) -> np.ndarray:
        if len(self.columns):
            along = (X.take(self.columns, axis=1) - self.middles) * self.slopes
            ramps = len(self.columns) - self.waves
            parts = [X, along[:, :ramps].clip(-1, 1)]
            X = np.concatenate([*parts, np.sin(along[:, ramps:])] if self.waves else parts, axis=1)
        return (X - self.means) * self.scales

    def save(self) -> State:
        return dict(vars(self))


def _ramps(ordered: np.ndarray, varied: np.ndarray, bins: int) -> tuple[np.ndarray, ...]:
    """Columns, middles, slopes and scales. A column's ramps move together, so each counts for less."""
    bins = min(bins, MOST_RAMPS // max(1, len(varied)))
    edges = ordered[np.linspace(0, len(ordered) - 1, bins + 1).astype(int)][:, varied]
    at_bin, at_column = np.nonzero(np.diff(edges, axis=0) > 1e-6)
    low, high = edges[at_bin, at_column], edges[at_bin + 1, at_column]
    return varied[at_column], (low + high) / 2, 2 / (high - low), np.full(len(low), max(bins, 1) ** -0.5)


def _waves(varied: np.ndarray, frequency: float, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The same four parts as for ramps."""
    each = min(WAVES_PER_COLUMN, MOST_WAVES // max(1, len(varied))) if frequency else 0
    columns = np.repeat(varied, each)
    slopes = frequency * random.normal(size=len(columns))
    phases = random.uniform(-np.pi, np.pi, len(columns))
    return columns, phases / slopes, slopes, np.full(len(columns), np.sqrt(2 / max(each, 1)))
