"""The splits of scikit-learn's trees as plain arrays, which NumPy follows with its bounds checked."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Splits:
    """Each array has an entry for every node, of one tree or of several."""

    columns: np.ndarray
    """The column that the node tests, or a negative number at a leaf."""
    thresholds: np.ndarray
    children: np.ndarray
    """Nodes x 2: where rows go that are at most the threshold, and above it."""

    def leaves(self, X: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """Roots x rows: the leaf that each row reaches from each root."""
        cells, children = X.ravel(), self.children.ravel()
        reached = np.repeat(roots, len(X)).astype(np.intp)
        nodes, moving = reached, np.arange(len(reached))
        row_starts = moving % len(X) * X.shape[1]
        while len(nodes):
            columns = self.columns.take(nodes)
            if columns.min() < 0:
                reached[moving], going_on = nodes, np.flatnonzero(columns >= 0)
                nodes, moving, row_starts = nodes[going_on], moving[going_on], row_starts[going_on]
                columns = columns[going_on]
            above = cells.take(row_starts + columns) > self.thresholds.take(nodes)
            nodes = children.take(2 * nodes + above).astype(np.intp)
        return reached.reshape(len(roots), len(X))
