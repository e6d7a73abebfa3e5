"""Cuts rows into folds: stratified, grouped, forward in time, a holdout, or as the user's splitter says."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from autoens.errors import InputError

FOLDS = 5
HOLDOUT_FROM_ROWS = 100_000
HOLDOUT_ROWS = 40_000


class Fold(NamedTuple):
    train: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True)
class Layout:
    """What constrains a split of the rows."""

    strata: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Layout:
        groups = rows if self.groups is None else self.groups[rows]  # A row that comes twice stays together.
        return Layout(self.strata[rows], groups, None if self.times is None else self.times[rows])

    def split(self, count: int, seed: int) -> list[Fold]:
        folds = self._dealt(count, seed) if self.times is None else self._forward(self.times, count, seed)
        return [fold for fold in folds if len(fold.train) and len(fold.valid)]

    def holdout(self, seed: int) -> list[Fold]:
        return self.split(max(FOLDS, len(self.strata) // HOLDOUT_ROWS), seed)[-1:]

    def _dealt(self, count: int, seed: int) -> list[Fold]:
        parts = self._parts(count, seed)
        return [Fold(np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in range(count)]

    def _parts(self, count: int, seed: int) -> np.ndarray:
        """Deals whole groups out like cards, sorted so that each part gets its share of every stratum."""
        units = (
            np.arange(len(self.strata))
            if self.groups is None
            else np.unique(self.groups, return_inverse=True)[1]
        )
        sizes = np.bincount(units)
        mean_stratum = np.bincount(units, self.strata) / sizes
        order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), sizes, mean_stratum))
        return (np.argsort(order) % count)[units]

    def _forward(self, times: np.ndarray, count: int, seed: int) -> list[Fold]:
        # The first third only trains. Rows of one moment are never parted.
        moments = np.unique(times)
        starts = np.quantile(times, np.linspace(1 / 3, 1, count + 1)[:-1], method="higher")
        starts = np.unique(np.maximum(starts, moments[min(1, len(moments) - 1)]))
        windows = [
            (times < start, (times >= start) & (times < end))
            for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
        ]
        folds = []
        for index, (before, during) in enumerate(windows):
            if self.groups is not None:
                # Of the groups that span the cut, a third are scored and the rest are trained on.
                spanning = np.isin(self.groups, np.intersect1d(self.groups[before], self.groups[during]))
                scored = self._parts(3, seed) == index % 3
                before, during = before & ~(spanning & scored), during & ~(spanning & ~scored)
            folds.append(Fold(np.flatnonzero(before), np.flatnonzero(during)))
        return folds


def strata_of(y: np.ndarray, task: str) -> np.ndarray:
    return np.searchsorted(np.quantile(y, np.linspace(0, 1, 21)[1:-1]), y) if task == "regression" else y


def make_folds(cv: Any, layout: Layout, y: np.ndarray, seed: int) -> list[Fold]:
    """`cv` is None, a number of folds, "holdout", a scikit-learn splitter, or (train, valid) index pairs."""
    if cv is None:
        cv = "holdout" if len(y) >= HOLDOUT_FROM_ROWS else FOLDS
    if isinstance(cv, str) and cv == "holdout":
        folds = layout.holdout(seed)
    elif isinstance(cv, numbers.Integral) and int(cv) >= 2:
        folds = layout.split(int(cv), seed)
    elif isinstance(cv, str | numbers.Number):
        raise InputError(
            f"cv must be 2 or more folds, 'holdout', 'time' or a scikit-learn splitter, not {cv!r}."
        )
    else:
        folds = _from_splitter(cv, layout, y)
    if not folds:
        raise InputError(
            "These rows cannot be split for validation: that takes two or more rows, groups and times."
        )
    return folds


def _from_splitter(cv: Any, layout: Layout, y: np.ndarray) -> list[Fold]:
    try:
        pairs = cv.split(np.empty((len(y), 1)), y, layout.groups) if hasattr(cv, "split") else cv
        folds = [Fold(np.arange(len(y))[train], np.arange(len(y))[valid]) for train, valid in pairs]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from error
    for train, valid in folds:
        units = np.arange(len(y)) if layout.groups is None else layout.groups
        if np.intersect1d(units[train], units[valid]).size:
            raise InputError(
                "cv puts a row or a group on both sides of a split. With groups, use a grouped splitter."
            )
        if layout.times is not None and layout.times[train].max() > layout.times[valid].min():
            raise InputError("cv trains on rows that are later than those that it scores. Leave cv out.")
    return folds
