"""What the generators of features know about the training rows."""

from dataclasses import dataclass

import numpy as np

from autoens.plugin import Rows

LEADING_CLASSES = 3
SAMPLE_ROWS, TREES = 6_000, 20
BOOSTING = {
    "num_leaves": 16,
    "learning_rate": 0.3,
    "feature_fraction": 0.6,
    "max_delta_step": 4,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Probe:
    train: Rows
    gains: np.ndarray
    """Each column's, in a short run of boosting."""

    @classmethod
    def fit(cls, train: Rows) -> Probe:
        import lightgbm

        info, sample = train.info, train.at_most(SAMPLE_ROWS, seed=0)
        trees_per_round = info.outputs if info.task == "multiclass" else 1
        bins = min(255, max(63, len(sample) // 8))
        params = BOOSTING | {"objective": info.task, "num_class": trees_per_round, "max_bin": bins}
        rows = lightgbm.Dataset(
            sample.X, sample.y, weight=sample.weights, categorical_feature=info.categorical
        )
        booster = lightgbm.train(params, rows, max(3, TREES // trees_per_round), keep_training_booster=True)
        return cls(train, booster.feature_importance("gain"))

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
