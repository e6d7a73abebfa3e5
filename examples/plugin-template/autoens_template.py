"""An autoens plugin with a learner, `nearest_centroid`, and a combiner, `trimmed_mean`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import (
    CLASSIFICATION,
    Combiner,
    Context,
    Learner,
    Loss,
    Params,
    Rows,
    State,
    TableInfo,
    hookimpl,
    softmax,
)

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(frozen=True)
class Centroids:
    centres: np.ndarray
    log_priors: np.ndarray
    sharpness: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        distances = np.column_stack([np.square(X - centre).sum(axis=1) for centre in self.centres])
        return softmax(self.log_priors - self.sharpness * distances)

    def save(self) -> State:
        return asdict(self)


def fit_centroids(params: Params, train: Rows, context: Context) -> Centroids:
    membership = train.targets() if train.weights is None else train.targets() * train.weights[:, None]
    sizes = membership.sum(axis=0) + 1e-9  # A rare class may be absent from these rows.
    centres = membership.T @ train.X / sizes[:, None]
    return Centroids(centres, np.log(sizes / sizes.sum()), params.get("sharpness", 1.0))


def centroid_space(trial: Trial, info: TableInfo) -> Params:
    return {"sharpness": trial.suggest_float("sharpness", 0.03, 10, log=True)}


@dataclass(frozen=True)
class TrimmedMean:
    weights: np.ndarray
    dropped: int
    """How many of the highest predictions, and of the lowest, are left out for each row."""

    def predict(self, members: np.ndarray) -> np.ndarray:
        mean = np.sort(members, axis=0)[self.dropped : len(members) - self.dropped].mean(axis=0)
        # Each class is trimmed apart, so the probabilities no longer sum to 1.
        return mean if mean.shape[1] == 1 else softmax(np.log(mean + 1e-12))

    def save(self) -> State:
        return asdict(self)


def fit_trimmed_mean(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> TrimmedMean:
    members = len(oof)
    return TrimmedMean(np.full(members, 1 / members), int(params.get("trim", 0.25) * members))


def trim_space(trial: Trial, names: Sequence[str]) -> Params:
    return {"trim": trial.suggest_float("trim", 0, 0.49)}


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "nearest_centroid",
            fit_centroids,
            centroid_space,
            tasks=CLASSIFICATION,
            opt_in=True,  # Remove this, and the learner joins every default search.
            load=lambda state: Centroids(**state),
        )
    ]


@hookimpl
def autoens_combiners() -> list[Combiner]:
    return [
        Combiner(
            "trimmed_mean", fit_trimmed_mean, trim_space, opt_in=True, load=lambda state: TrimmedMean(**state)
        )
    ]
