"""A typed table: what the schema makes of the user's data, and what views are built from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Table:
    values: np.ndarray
    """Rows x features, float32, C order. Numbers or category codes; NaN is missing or unseen."""
    levels: tuple[int, ...]
    """For each feature, its number of categories, or 0 for a number. Code 0 is the commonest."""
    texts: np.ndarray
    """Rows x free-text columns, of `str` objects. A missing text is empty."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | slice) -> Table:
        return Table(self.values[rows], self.levels, self.texts[rows])
