"""A fitted forest as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens.plugin import Splits, State

PATHS_AT_A_TIME = 16_000
"""Rows times trees. This many stay in the processor's cache."""
ABOVE_ANY_VALUE = 1e38


@dataclass(frozen=True)
class Forest:
    splits: Splits
    """They test the columns as they are, where missing goes left, or a copy in which missing goes right."""
    roots: np.ndarray
    values: np.ndarray
    """Leaves x outputs. A leaf's column is -1 less its row here."""

    @classmethod
    def from_sklearn(cls, trees: Sequence[Any], slots: np.ndarray, outputs: int) -> Forest:
        """From each estimator's `tree_`. `slots` has the output that each of a leaf's values is for."""

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = [tree.node_count for tree in trees]
        roots, columns = np.cumsum([0, *sizes[:-1]]), joined("feature")
        leaves = np.flatnonzero(columns < 0)
        columns += trees[0].n_features * (joined("missing_go_to_left") == 0)
        columns[leaves] = -1 - np.arange(len(leaves))
        children = np.column_stack([joined("children_left"), joined("children_right")])
        children += np.repeat(roots, sizes)[:, None]
        thresholds = np.minimum(joined("threshold"), ABOVE_ANY_VALUE)
        values = np.zeros((len(leaves), outputs), np.float32 if outputs > 1 else np.float64)
        values[:, slots] = np.concatenate([tree.value[tree.feature < 0, 0] for tree in trees])
        return cls(Splits(columns.astype(np.int32), thresholds, children.astype(np.int32)), roots, values)

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = np.hstack([X, np.fmin(X, np.inf)])
        total, trees = np.zeros((len(X), self.values.shape[1])), max(1, PATHS_AT_A_TIME // len(X))
        for first in range(0, len(self.roots), trees):
            leaves = self.splits.leaves(X, self.roots[first : first + trees])
            total += self.values[-1 - self.splits.columns[leaves]].sum(axis=0, dtype=np.float64)
        return total / len(self.roots)

    def save(self) -> State:
        return vars(self) | {"splits": dict(vars(self.splits))}

    @classmethod
    def load(cls, state: State) -> Forest:
        return cls(**state | {"splits": Splits(**state["splits"])})
