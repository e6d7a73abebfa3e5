"""How often a value, or a cross of categories, occurs, and the mean target that goes with it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from autoens.plugin import State, TableInfo, fields_of
from autoens_features.probe import Probe

CROSSED_COLUMNS, TRIPLES, SINGLES = 10, 15, 20
PARTS = 10
SMOOTHING = 3.0


@dataclass(frozen=True)
class Encodings:
    columns: np.ndarray
    """Encodings x 3: the columns that each one crosses, with repeats if there are fewer."""
    salts: np.ndarray
    keys: np.ndarray
    """Sorted hashes of each encoding's values, all in one table so that one search finds them all."""
    table: np.ndarray
    """For each key, its count and then its mean signals. The last row is for an unseen key."""

    @staticmethod
    def choices(info: TableInfo) -> list[str]:
        return ["none", "singles", "crosses"][: 3 if len(info.categorical) > 1 else 2]

    @classmethod
    def fit(cls, probe: Probe, option: str) -> tuple[Encodings, np.ndarray] | None:
        train, signals, columns = probe.train, probe.signals(), np.array(_choose(probe, option))
        if not len(columns):
            return None
        salts = np.random.default_rng(0).integers(2**63, size=columns.shape, dtype=np.uint64) | np.uint64(1)
        keys, slots = np.unique(_hasher(columns, salts)(train.X), return_inverse=True)
        weights = np.ones(len(train)) if train.weights is None else train.weights
        centred = signals - np.average(signals, axis=0, weights=weights)

        # A training row's own part is left out of its means, so that it never sees its own target.
        cells, cell_of = np.unique(slots * PARTS + train.parts(PARTS, seed=0)[:, None], return_inverse=True)

        def totals(per_row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            in_cell = np.bincount(cell_of.ravel(), np.repeat(per_row, len(columns)))
            by_key = np.bincount(cells // PARTS, in_cell)
            return by_key, (by_key[cells // PARTS] - in_cell)[cell_of]

        (counts, others), sums = totals(weights), [totals(weights * signal) for signal in centred.T]
        table = np.column_stack([counts, *(total / (counts + SMOOTHING) for total, _ in sums)])
        cross_fitted = [others * (PARTS / (PARTS - 1)), *(total / (others + SMOOTHING) for _, total in sums)]
        self = cls(columns, salts, keys, np.vstack([table, np.zeros(table.shape[1])], dtype=np.float32))
        return self, np.stack(cross_fitted, axis=2, dtype=np.float32).reshape(len(train), -1)

    def transform(self, X: np.ndarray) -> np.ndarray:
        hashes = self._hasher(X)
        slots = np.minimum(self.keys.searchsorted(hashes), len(self.keys) - 1)
        rows = np.where(self.keys.take(slots) == hashes, slots, -1)
        return self.table.take(rows, axis=0).reshape(len(X), -1)

    def save(self) -> State:
        return fields_of(self)

    @cached_property
    def _hasher(self) -> Callable[[np.ndarray], np.ndarray]:
        return _hasher(self.columns, self.salts)


def _choose(probe: Probe, option: str) -> list[tuple[int, ...]]:
    """Columns with many values that repeat, which may be codes; then crosses of categories."""
    train = probe.train
    singles = [
        column
        for column in probe.ranking[:SINGLES]
        if 8 < len(np.unique(train.X[:, column])) < len(train) / (1 if train.info.levels[column] else 20)
    ]
    chosen: list[tuple[int, ...]] = [(column,) * 3 for column in singles]
    if option == "crosses":
        categories = probe.categories[:CROSSED_COLUMNS]
        chosen += [(first, second, second) for first, second in itertools.combinations(categories, 2)]
        triples = list(itertools.combinations(categories, 3))
        chosen += [triples[index] for index in np.random.default_rng(0).permutation(len(triples))[:TRIPLES]]
    return chosen


def _hasher(columns: np.ndarray, salts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    used, places = np.unique(columns, return_inverse=True)
    factors = np.zeros((len(used), len(columns)), np.uint64)
    np.add.at(factors, (places, np.arange(len(columns))[:, None]), salts)
    return partial(_hashes, used, factors)


def _hashes(used: np.ndarray, factors: np.ndarray, X: np.ndarray) -> np.ndarray:
    # Adding zero turns -0.0 into 0.0, and every NaN becomes the same infinity.
    values = np.fmin(X.take(used, axis=1) + 0, np.inf, dtype=np.float32)
    bits = values.view(np.uint32).astype(np.uint64)
    bits ^= (bits >> 16) + (1 << 32)
    return bits.dot(factors)
