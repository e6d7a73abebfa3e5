"""Puts each column's categories in the order of their targets, so that one cut parts the unlike ones."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from autoens.plugin import Context, Params, Rows, State, TableInfo
from autoens_features.steps import Step

SMOOTHING = 10.0
ROWS_PER_CATEGORY = 20
"""With fewer, the order would give the training rows' own targets away."""


@dataclass(frozen=True)
class Options:
    category_order: Literal["target", "frequency"] = "target"
    """The view comes with the second."""


@dataclass(frozen=True)
class Orders:
    columns: np.ndarray
    places: np.ndarray
    """Columns x codes. The last place is for a missing or unseen category."""

    def transform(self, X: np.ndarray) -> np.ndarray:
        codes = np.fmin(X.take(self.columns, axis=1), self.places.shape[1] - 1).astype(np.intp)
        X = X.copy()
        X[:, self.columns] = self.places[np.arange(len(self.columns)), codes]
        return X

    def save(self) -> State:
        return dict(vars(self))

    @classmethod
    def load(cls, state: State) -> Orders:
        return cls(**state)


def _worth_ordering(info: TableInfo) -> list[int]:
    return [at for at in info.categorical if 2 < info.levels[at] <= info.rows / ROWS_PER_CATEGORY]


def _places(codes: np.ndarray, count: int, centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each category's mean target. With several classes, along the direction in which they differ most."""
    totals = np.bincount(codes, weights, count)[:, None]
    sums = np.column_stack([np.bincount(codes, weights * target, count) for target in centred.T])
    means = sums / (totals + SMOOTHING)
    direction = np.linalg.svd(means * np.sqrt(totals), full_matrices=False).Vh[0]
    # Ranks, since a tree takes values that are very close for one.
    return np.unique(means @ direction, return_inverse=True)[1]


def _fit(options: Options, params: Params, train: Rows, context: Context) -> tuple[Orders, np.ndarray] | None:
    if options.category_order != "target" or not (columns := _worth_ordering(train.info)):
        return None
    weights = np.ones(len(train)) if train.weights is None else train.weights
    centred = train.targets() - np.average(train.targets(), axis=0, weights=weights)
    missing = max(train.info.levels[at] for at in columns)
    codes = np.fmin(train.X[:, columns], missing).astype(np.intp)
    places = [_places(column, missing + 1, centred, weights) for column in codes.T]
    orders = Orders(np.array(columns), np.array(places, np.float32))
    return orders, orders.transform(train.X)


def _offered(info: TableInfo) -> dict[str, list[Any]]:
    return {"category_order": ["target", "frequency"]} if _worth_ordering(info) else {}


ORDERING = Step("orders", Options, _offered, _fit, Orders.load)
