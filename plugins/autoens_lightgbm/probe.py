"""What the generators of features know about the training rows."""

from dataclasses import dataclass

import numpy as np

from autoens.plugin import Rows

LEADING_CLASSES = 3


@dataclass(frozen=True)
class Probe:
    train: Rows
    gains: np.ndarray
    """Each column's, in a short run of boosting."""

    @property
    def ranking(self) -> np.ndarray:
        return np.argsort(-self.gains, kind="stable")

    @property
    def numbers(self) -> list[int]:
        """The numeric columns, the most useful first."""
        return [column for column in self.ranking if not self.train.info.levels[column]]

    @property
    def categories(self) -> list[int]:
        return [column for column in self.ranking if self.train.info.levels[column]]

    def signals(self, classes: int = LEADING_CLASSES) -> np.ndarray:
        """The columns that supervised features average: the target, or flags for the commonest classes."""
        y, info = self.train.y, self.train.info
        if info.task == "regression":
            return y[:, None]
        commonest = np.argsort(-np.bincount(y), kind="stable")[: min(classes, info.outputs - 1)]
        return (y[:, None] == commonest).astype(np.float64)
