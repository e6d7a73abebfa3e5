"""Numeric forms of features and targets, for learners that need well-scaled input."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np

from autoens.plugin.records import State, fields_of
from autoens.plugin.rows import Rows

ONE_HOT_LEVELS = 40
STATISTICS_CELLS = 2_000_000
CHUNK_ROWS = 16_384


@dataclass(frozen=True)
class DenseEncoder:
    """Numbers, then flags for the missing ones, then the commonest levels of each category, one-hot."""

    numbers: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    flagged: np.ndarray
    hot_columns: np.ndarray
    hot_codes: np.ndarray
    scaled: bool

    @classmethod
    def fit(cls, X: np.ndarray, levels: Sequence[int], *, scaled: bool = True) -> DenseEncoder:
        numbers = np.flatnonzero(np.equal(levels, 0))
        size = max(5000, STATISTICS_CELLS // max(1, X.shape[1]))
        rows = np.random.default_rng(0).choice(len(X), size) if len(X) > size else slice(None)
        ordered = np.sort(X[rows][:, numbers], axis=0)  # Missing values sort last.
        known = (~np.isnan(ordered)).sum(axis=0)
        positions = (np.array([0, 0.25, 0.5, 0.75, 1])[:, None] * np.maximum(known - 1, 0)).astype(int)
        least, lower, median, upper, most = np.nan_to_num(np.take_along_axis(ordered, positions, axis=0))
        # A column that is mostly one value has no useful quartiles, so its range sets the scale.
        spread = np.where(upper > lower, upper - lower, (most - least) / 2)
        hot = [
            (column, code)
            for column, count in enumerate(levels)
            for code in range(min(count, ONE_HOT_LEVELS))
        ]
        hot_columns, hot_codes = np.array(hot, dtype=np.int32).reshape(-1, 2).T
        flagged = numbers[known < len(ordered)]
        return cls(numbers, median, np.where(spread > 0, spread, 1), flagged, hot_columns, hot_codes, scaled)

    @property
    def width(self) -> int:
        return len(self.numbers) + len(self.flagged) + len(self.hot_columns)

    def transform(self, X: np.ndarray) -> np.ndarray:
        if len(X) <= CHUNK_ROWS:
            return self._encoded(X)
        dense = np.empty((len(X), self.width), np.float32)
        for start in range(0, len(X), CHUNK_ROWS):
            dense[start : start + CHUNK_ROWS] = self._encoded(X[start : start + CHUNK_ROWS])
        return dense

    def save(self) -> State:
        return fields_of(self)

    def _encoded(self, X: np.ndarray) -> np.ndarray:
        parts = [self._numbers(X)]
        if len(self.flagged):
            parts.append(np.isnan(X.take(self.flagged, axis=1)))
        if len(self.hot_columns):
            parts.append(X.take(self.hot_columns, axis=1) == self._codes)
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        centre, spread, lowest, highest = self._statistics
        numbers = X.take(self.numbers, axis=1)
        numbers = np.where(np.isnan(numbers), centre, numbers)
        if not self.scaled:
            return numbers
        z = np.minimum(np.maximum(numbers - centre, lowest), highest) / spread
        return z / np.sqrt(1 + np.square(z / 3))  # Outliers bend towards ±3 and keep their order.

    @cached_property
    def _statistics(self) -> list[np.ndarray]:
        """Each has the shape of one row, which NumPy then need not broadcast."""
        limit = np.minimum(self.spread, 1e30) * 1e6  # Any further from the centre, a square could overflow.
        return [values[None] for values in (self.centre, self.spread, -limit, limit)]

    @cached_property
    def _codes(self) -> np.ndarray:
        return self.hot_codes.astype(np.float32)[None]


@dataclass(frozen=True)
class TargetScale:
    """Standardises a regression target, after taking its logarithm if asked."""

    mean: float = 0.0
    deviation: float = 1.0
    shift: float | None = None
    """If set, the target is log(y + shift)."""
    ceiling: float = 0.0
    """The largest logarithm to undo, so that one wild prediction cannot swamp the error."""

    @classmethod
    def fit(cls, train: Rows, *, log: bool = False) -> TargetScale:
        if train.info.task != "regression":
            return cls()
        shift = float(0.05 * train.y.mean()) if log and train.y.min() >= 0 and train.y.any() else None
        y = train.y if shift is None else np.log(train.y + shift)
        mean = float(np.average(y, weights=train.weights))
        return cls(mean, float(y.std()) or 1.0, shift, float(y.max()) + 0.5)

    def forward(self, y: np.ndarray) -> np.ndarray:
        y = y if self.shift is None else np.log(np.maximum(y, 0) + self.shift)
        return (y - self.mean) / self.deviation

    def apply(self, rows: Rows) -> Rows:
        """The rows with their target scaled. Classes stay as they are."""
        return replace(rows, y=self.forward(rows.y)) if rows.info.task == "regression" else rows

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        y = scaled.astype(np.float64) * self.deviation + self.mean
        return y if self.shift is None else np.exp(np.minimum(y, self.ceiling)) - self.shift

    def save(self) -> State:
        return asdict(self)
