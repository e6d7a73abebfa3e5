"""Rows whose features occur more than once.

Validation keeps such rows together, so that memorising earns a model nothing. What memory is worth is
measured apart, and applied only to a row that really was in the training data.
"""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from autoens.data.table import Table
from autoens.plugin import Loss, State

CHUNK_ROWS = 16_384
PRIOR_COUNTS = (0.003, 0.02, 0.1, 0.3, 1.0, 3.0, 10.0)
LEAST_EVIDENCE_ROWS = 20


def row_hashes(table: Table) -> np.ndarray:
    """A 64-bit hash of each row. Model files store these, so the function must never change."""
    hashes = np.empty(len(table), np.uint64)
    salts = _salts(table.values.shape[1] + table.texts.shape[1])
    for start in range(0, len(table), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        # Adding zero turns -0.0 into 0.0, and every NaN becomes the same infinity.
        cells = np.fmin(table.values[rows] + 0, np.inf).view(np.uint32)
        if table.texts.size:
            sums = [[zlib.crc32(text.encode(errors="replace")) for text in row] for row in table.texts[rows]]
            cells = np.hstack([cells, np.array(sums, np.uint32)])
        hashes[rows] = _mix(cells + salts).sum(axis=1)
    return hashes


@cache
def _salts(columns: int) -> np.ndarray:
    return _mix(np.arange(1, 1 + columns, dtype=np.uint64))


def _mix(values: np.ndarray) -> np.ndarray:
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return (values ^ (values >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)


def repeat_groups(hashes: np.ndarray) -> np.ndarray | None:
    """A group for each distinct row, or None if there are no repeats to keep together."""
    distinct, groups = np.unique(hashes, return_inverse=True)
    # With few distinct rows, repeats are the nature of the table: new data will repeat them too.
    coarse = len(distinct) < 50 or len(hashes) > 10 * len(distinct)
    return None if coarse or len(distinct) == len(hashes) else groups


def evidence_for_memory(hashes: np.ndarray, scored: np.ndarray) -> np.ndarray | None:
    """Which of the scored rows have a twin, or None if too few do to judge by."""
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    repeated = sizes[groups[scored]] > 1
    return repeated if repeated.sum() >= max(LEAST_EVIDENCE_ROWS, 0.005 * len(scored)) else None


@dataclass(frozen=True)
class Memory:
    """Moves the prediction for a row seen in training towards the targets that it had there."""

    hashes: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    prior_count: float
    """How many sightings of a row weigh as much as the ensemble's prediction for it."""

    @classmethod
    def fit(
        cls,
        hashes: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray | None,
        scored: np.ndarray,
        predicted: np.ndarray,
        y: np.ndarray,
        loss: Loss,
    ) -> Memory | None:
        """Predict each repeated row from its twins and out of fold, and keep the best mix, if any helps."""
        if (repeated := evidence_for_memory(hashes, scored)) is None:
            return None
        distinct, groups = np.unique(hashes, return_inverse=True)
        rows, predicted = scored[repeated], predicted[repeated]
        own = np.ones(len(y)) if weights is None else weights / weights.mean()
        counts = np.bincount(groups, own)
        sums = np.column_stack([np.bincount(groups, own * column) for column in targets.T])

        def loss_with(memory: Memory) -> float:
            recalled = memory.recall_from_twins(groups[rows], predicted, targets[rows], own[rows])
            return loss(recalled, y[rows], own[rows])

        memories = [cls(distinct, counts, sums, prior) for prior in PRIOR_COUNTS]
        losses = [loss_with(memory) for memory in memories]
        helps = min(losses) < 0.95 * loss(predicted, y[rows], own[rows])
        return memories[np.argmin(losses)] if helps else None

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place in the memory, and whether it really is there."""
        at = np.minimum(self.hashes.searchsorted(hashes), len(self.hashes) - 1)
        return at, self.hashes[at] == hashes

    def recall(self, table: Table, predicted: np.ndarray) -> np.ndarray:
        at, seen = self.find(row_hashes(table))
        if not seen.any():
            return predicted
        return np.where(seen[:, None], self._mixed(predicted, self.counts[at], self.sums[at]), predicted)

    def recall_from_twins(
        self, at: np.ndarray, predicted: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """For training rows, each without its own target: as a later copy of it would be recalled."""
        return self._mixed(predicted, self.counts[at] - weights, self.sums[at] - weights[:, None] * targets)

    def save(self) -> State:
        return dict(vars(self))

    def _mixed(self, predicted: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return (self.prior_count * predicted + sums) / (self.prior_count + counts[:, None])
