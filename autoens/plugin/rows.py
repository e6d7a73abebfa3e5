"""The data that a learner is given."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

Task = Literal["binary", "multiclass", "regression"]
CLASSIFICATION: tuple[Task, ...] = ("binary", "multiclass")
TASKS: tuple[Task, ...] = (*CLASSIFICATION, "regression")
FEW_ROWS = 2_000
"""A table with fewer is small: its scores are noisy, and one fit on it is erratic."""


@dataclass(frozen=True)
class TableInfo:
    """The shape of the problem, as seen through one learner's view."""

    task: Task
    rows: int
    """Training rows in one fit."""
    levels: tuple[int, ...]
    """For each column of X, its number of categories, or 0 for a number."""
    outputs: int
    """The number of classes, or 1 for regression."""
    texts: int = 0
    """The number of free-text columns in the user's table."""
    skewed: bool = False
    """The target is a non-negative number with a long right tail, so its logarithm is worth trying."""
    loss: Literal["log", "squared", "absolute"] = "squared"
    """The training loss that comes closest to the user's metric."""

    @property
    def columns(self) -> int:
        return len(self.levels)

    @property
    def categorical(self) -> list[int]:
        return [column for column, levels in enumerate(self.levels) if levels]


@dataclass(frozen=True)
class Rows:
    """Rows of one view. The arrays are shared between fits: never change them."""

    X: Any
    y: np.ndarray
    """Class indices (a rare class may be absent), or float values."""
    info: TableInfo
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    """Rows with the same integer here belong together, and no split may part them."""

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> Rows:
        weights, groups = (None if side is None else side[rows] for side in (self.weights, self.groups))
        return Rows(self.X[rows], self.y[rows], replace(self.info, rows=len(rows)), weights, groups)

    def targets(self) -> np.ndarray:
        """What a perfect model would predict: rows x outputs."""
        if self.info.task == "regression":
            return self.y[:, None]
        return np.eye(self.info.outputs, dtype=np.float32)[self.y]

    def parts(self, count: int, seed: int) -> np.ndarray:
        """A part number for each row, with groups kept whole: for cross-fitting inside a learner."""
        units = self._units()
        return (np.random.default_rng(seed).permutation(units.max() + 1) % count)[units]

    def hold_out(self, seed: int) -> tuple[Rows, Rows]:
        """Four fifths to train on and one to stop on. Rows that cannot be parted serve as both."""
        held = self.parts(5, seed) == 0
        weights = np.ones(len(self)) if self.weights is None else self.weights
        if not (weights[held].any() and weights[~held].any()):
            return self, self
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))

    def draws(self, fraction: float, seed: int, *, bootstrap: bool = False) -> np.ndarray:
        """How often each row occurs in a random sample of whole groups."""
        units, random = self._units(), np.random.default_rng(seed)
        total = units.max() + 1
        size = max(1, round(total * fraction))
        drawn = random.integers(total, size=size) if bootstrap else random.permutation(total)[:size]
        counts = np.bincount(drawn, minlength=total)[units]
        if self.info.task != "regression":
            # A sample keeps every class, however rare.
            in_sample = np.bincount(self.y, counts)
            for lost in np.flatnonzero((in_sample == 0) & (np.bincount(self.y) > 0)):
                counts[units == units[random.choice(np.flatnonzero(self.y == lost))]] = 1
        return counts

    def sample(self, fraction: float, seed: int, *, bootstrap: bool = False) -> Rows:
        """A random subset, or a bootstrap sample in which the copies of a row form a group."""
        rows = np.repeat(np.arange(len(self)), self.draws(fraction, seed, bootstrap=bootstrap))
        taken = self.take(rows)
        return replace(taken, groups=rows) if bootstrap and self.groups is None else taken

    def at_most(self, count: int, seed: int) -> Rows:
        """All the rows, or a sample of about `count` if there are more."""
        return self.sample(count / len(self), seed) if len(self) > count else self

    def without_weights(self, seed: int) -> Rows:
        """Rows repeated in proportion to their weights, for a method that cannot take weights."""
        if self.weights is None:
            return self
        # Systematic resampling: equal weights keep every row exactly once.
        edges = np.cumsum(self.weights / self.weights.mean()) + np.random.default_rng(seed).random()
        rows = np.repeat(np.arange(len(self)), np.diff(edges.astype(int), prepend=0))
        return replace(
            self.take(rows), weights=None, groups=rows if self.groups is None else self.groups[rows]
        )

    def _units(self) -> np.ndarray:
        return np.arange(len(self)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
