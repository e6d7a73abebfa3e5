"""k nearest neighbours."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import Context, Learner, Params, Rows, State, TableInfo, read_settings
from autoens_sklearn.scaling import Scaling, fit_scale, rescale

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(frozen=True)
class Settings:
    k: int = 5
    weighting: Literal["uniform", "distance"] = "uniform"
    scaling: Scaling = "standard"
    distance: Literal["euclidean", "manhattan"] = "euclidean"
    smoothing: float = 0.0
    """How many neighbours the table's mean counts for. It keeps probabilities away from 0."""


@dataclass(frozen=True)
class Neighbours:
    settings: Settings
    scale: np.ndarray
    X: np.ndarray
    targets: np.ndarray

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        index = NearestNeighbors(n_neighbors=min(self.settings.k, len(self.X)), metric=self.settings.distance)
        return index.fit(rescale(self.X, self.scale))

    def predict(self, X: np.ndarray) -> np.ndarray:
        distances, nearest = self._index.kneighbors(rescale(X, self.scale))
        k, smoothing = nearest.shape[1], self.settings.smoothing
        votes = 1 / (distances + 1e-12) if self.settings.weighting == "distance" else np.ones(nearest.shape)
        votes /= votes.sum(axis=1, keepdims=True)
        local = sum(votes[:, [rank]] * self.targets[nearest[:, rank]] for rank in range(k))
        return (k * local + smoothing * self.targets.mean(axis=0, dtype=np.float64)) / (k + smoothing)

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Neighbours:
        return cls(**state | {"settings": Settings(**state["settings"])})


def fit(params: Params, train: Rows, context: Context) -> Neighbours:
    settings = read_settings(Settings, params)
    return Neighbours(settings, fit_scale(train.X, settings.scaling), train.X, train.targets())


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "k": trial.suggest_int("k", 1, 128, log=True),
        "weighting": trial.suggest_categorical("weighting", ["uniform", "distance"]),
        "scaling": trial.suggest_categorical("scaling", ["none", "minmax", "standard"]),
        "distance": trial.suggest_categorical("distance", ["euclidean", "manhattan"]),
        "smoothing": trial.suggest_float("smoothing", 0.01, 3, log=True),
    }


OPENING = {"k": 15, "weighting": "distance", "scaling": "standard", "distance": "euclidean", "smoothing": 0.3}
LEARNER = Learner(
    "knn",
    fit,
    space,
    openings=lambda info: [OPENING],
    view="onehot",
    requires=("sklearn.neighbors",),
    cost=lambda params, info: 3e-3 + 1e-10 * info.rows**2 * (info.columns + 20),
    weights=False,
    holds_rows=True,
    opt_in=True,
    load=Neighbours.load,
)
