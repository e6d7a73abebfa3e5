"""A fitted tree as plain arrays, which predicts without scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import Splits, State

LEAF = -1


@dataclass(frozen=True)
class Tree(Splits):
    """Node 0 is the root."""

    values: np.ndarray
    """Nodes x outputs."""

    @classmethod
    def from_sklearn(cls, grown: Any, values: np.ndarray) -> Tree:
        """Copy the splits of an estimator's `tree_`."""
        children = np.array([grown.children_left, grown.children_right], np.int32).T
        return cls(grown.feature.astype(np.int32), grown.threshold.copy(), children, values)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.values[self.leaves(X, np.zeros(1, np.intp))[0]]

    def splits_by_depth(self) -> list[np.ndarray]:
        """The nodes that split, a level at a time from the root down."""
        levels, nodes = [], np.zeros(1, np.intp)
        while len(nodes := nodes[self.columns[nodes] >= 0]):
            levels.append(nodes)
            nodes = self.children[nodes].ravel()
        return levels

    def cut(self, new_leaves: np.ndarray) -> Tree:
        """The tree without whatever lies below the nodes in this mask."""
        marked = replace(self, columns=np.where(new_leaves, LEAF, self.columns))
        below_root = [self.children[level].ravel() for level in marked.splits_by_depth()]
        kept = np.sort(np.concatenate([[0], *below_root]))
        children = np.searchsorted(kept, self.children[kept]).astype(np.int32)
        return Tree(marked.columns[kept], self.thresholds[kept], children, self.values[kept])

    def save(self) -> State:
        return dict(vars(self))

    @classmethod
    def load(cls, state: State) -> Tree:
        return cls(**state)
