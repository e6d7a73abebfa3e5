"""Conformal prediction intervals for regression, calibrated on out-of-fold errors."""

import math
import numbers
from dataclasses import asdict, dataclass

import numpy as np

from autoens.data.cells import sample_rows
from autoens.data.repeats import Memory
from autoens.errors import InputError
from autoens.plugin import State

MOST_ROWS = 40_000
ROWS_A_BAND, MOST_BANDS = 150, 12
STEPS = 1000


@dataclass(frozen=True)
class Calibration:
    """The usual size of an error at each level of prediction, and how far errors stray from that."""

    levels: np.ndarray
    usual_errors: np.ndarray
    ratios: np.ndarray
    """Quantiles, in even steps from 0 to 1, of an error over the usual one."""
    rows: int

    @classmethod
    def fit(cls, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Calibration:
        kept = sample_rows(len(y), MOST_ROWS)
        predicted, errors, weights = predicted[kept], np.abs(y - predicted)[kept], weights[kept]
        bands = np.array_split(np.argsort(predicted), np.clip(len(kept) // ROWS_A_BAND, 1, MOST_BANDS))
        # Bands of equal predictions share a level, since interpolation needs rising ones.
        levels, places = np.unique([np.median(predicted[band]) for band in bands], return_inverse=True)
        means = [np.average(errors[band], weights=weights[band]) for band in bands]
        usual = np.bincount(places, means) / np.bincount(places)
        usual = np.maximum(usual, 0.02 * errors.mean() or 1.0)
        ratios = errors / np.interp(predicted, levels, usual)
        steps = np.linspace(0, 1, STEPS + 1)
        return cls(
            levels, usual, np.quantile(ratios, steps, weights=weights, method="inverted_cdf"), len(kept)
        )

    def half_width(self, predicted: np.ndarray, coverage: float) -> np.ndarray:
        # A new row's error takes any of rows + 1 ranks among the known ones.
        rank = math.ceil(round((self.rows + 1) * coverage, 6))
        if rank > self.rows:
            raise InputError(
                f"A coverage of {coverage:g} needs {math.ceil(round(coverage / (1 - coverage), 6)):,} scored "
                f"rows, and this model has {self.rows:,}. Ask for a lower one."
            )
        ratio = self.ratios[math.ceil(STEPS * rank / self.rows)]
        return ratio * np.interp(predicted, self.levels, self.usual_errors)


@dataclass(frozen=True)
class Intervals:
    new_rows: Calibration
    repeats: Calibration | None
    """Rows that the ensemble remembers from training have far smaller errors."""
    never_negative: bool

    @classmethod
    def fit(
        cls,
        predicted: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        hashes: np.ndarray,
        memory: Memory | None,
    ) -> Intervals:
        """All arrays are for the scored rows. The weights are on the scale of the memory's counts."""
        never_negative = bool(y.min() >= 0)
        if memory is None:
            return cls(Calibration.fit(predicted, y, weights), None, never_negative)
        at, _ = memory.find(hashes)
        repeated = memory.counts[at] - weights > 1e-9
        recalled = memory.recall_from_twins(at, predicted[:, None], y[:, None], weights)[:, 0]
        lone = ~repeated if (~repeated).sum() >= ROWS_A_BAND else np.ones(len(y), bool)
        return cls(
            Calibration.fit(predicted[lone], y[lone], weights[lone]),
            Calibration.fit(recalled[repeated], y[repeated], weights[repeated]) if repeated.any() else None,
            never_negative,
        )

    def around(self, predicted: np.ndarray, remembered: np.ndarray, coverage: float) -> np.ndarray:
        """Rows x (lower, upper)."""
        if not (isinstance(coverage, numbers.Real) and 0 < coverage < 1):
            raise InputError(
                f"An interval's coverage must lie between 0 and 1, such as 0.9, not {coverage!r}."
            )
        reach = self.new_rows.half_width(predicted, coverage)
        if self.repeats and self.repeats.rows * (1 - coverage) >= 1:
            reach = np.where(remembered, self.repeats.half_width(predicted, coverage), reach)
        floor = np.minimum(predicted, 0) if self.never_negative else -np.inf
        return np.column_stack([np.maximum(predicted - reach, floor), predicted + reach])

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Intervals:
        repeats = state["repeats"] and Calibration(**state["repeats"])
        return cls(Calibration(**state["new_rows"]), repeats, state["never_negative"])
