"""Other scales for the dense view. Each helps much on a few tables, and harms on others."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from autoens.plugin import Context, Params, Rows, State, TableInfo
from autoens_features.steps import Step, is_modest

KNOTS = 129
RANK_SPREAD = 2.6
"""Leaves an even column about as wide as it is in the dense view."""
LEAST_VARIANCE = 0.01
"""Of the mean, so that a direction with almost none is not blown up."""


@dataclass(frozen=True)
class Ranks:
    """Evens out each column. Where most values are the same, that sets them apart from their neighbours."""

    lowest: np.ndarray
    highest: np.ndarray
    offsets: np.ndarray
    """These lay the columns end to end, so that one interpolation serves them all."""
    knots: np.ndarray
    ranks: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Ranks:
        ordered = np.sort(X, axis=0).astype(np.float64)
        lowest, highest = ordered[0], ordered[-1]
        offsets = np.cumsum(highest - lowest + 1) - highest
        line = (ordered + offsets).T.ravel()
        knots = np.unique(ordered[np.linspace(0, len(X) - 1, KNOTS).astype(int)] + offsets)
        middles = (line.searchsorted(knots) + line.searchsorted(knots, side="right")) / 2
        return cls(lowest, highest, offsets, knots, RANK_SPREAD * (middles % len(X) / len(X) - 0.5))

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.interp(X.clip(self.lowest, self.highest) + self.offsets, self.knots, self.ranks)


@dataclass(frozen=True)
class Whitening:
    """Removes correlation, so that a small gap between like columns counts as much as their sum."""

    means: np.ndarray
    matrix: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Whitening:
        means = X.mean(axis=0, dtype=np.float64)
        centred = X - means
        variances, directions = np.linalg.eigh(centred.T @ centred)
        shares = variances.clip(0) / (variances.mean() or 1)
        return cls(means, directions / np.sqrt(shares + LEAST_VARIANCE) @ directions.T)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.means) @ self.matrix


SCALINGS: dict[str, Any] = {"ranks": Ranks, "whitened": Whitening}


@dataclass(frozen=True)
class Options:
    scaling: Literal["robust", "ranks", "whitened"] = "robust"
    """The view comes with the first."""


@dataclass(frozen=True)
class Scaler:
    name: str
    method: Ranks | Whitening

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.method.transform(X).astype(np.float32)

    def save(self) -> State:
        return {"name": self.name, "method": dict(vars(self.method))}

    @classmethod
    def load(cls, state: State) -> Scaler:
        return cls(state["name"], SCALINGS[state["name"]](**state["method"]))


def _fit(options: Options, params: Params, train: Rows, context: Context) -> tuple[Scaler, np.ndarray] | None:
    if options.scaling not in SCALINGS:
        return None
    scaler = Scaler(options.scaling, SCALINGS[options.scaling].fit(train.X))
    return scaler, scaler.transform(train.X)


def _offered(info: TableInfo) -> dict[str, list[Any]]:
    return {"scaling": ["robust", *SCALINGS]} if is_modest(info) else {}


SCALING = Step("scaling", Options, _offered, _fit, Scaler.load)
