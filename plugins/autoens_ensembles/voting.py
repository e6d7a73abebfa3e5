"""Combiners in which the members vote."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import CLASSIFICATION, Combiner, Loss, Params, State, read_settings
from autoens_ensembles.votes import as_votes

if TYPE_CHECKING:
    from collections.abc import Sequence

    from optuna import Trial

# A trace of the mean probability breaks tied votes, and leaves no class at exactly 0.
TIE_BREAK = 1e-3


@dataclass(frozen=True)
class Vote:
    weights: np.ndarray
    soft: bool
    """Whether a member spreads its vote by its probabilities, or gives it all to one class."""

    def predict(self, members: np.ndarray) -> np.ndarray:
        mean = np.tensordot(self.weights, members, 1)
        if self.soft:
            return mean
        return (1 - TIE_BREAK) * np.tensordot(self.weights, as_votes(members), 1) + TIE_BREAK * mean

    def save(self) -> State:
        return asdict(self)


@dataclass(frozen=True)
class Settings:
    soft: bool = False


def fit_equal(params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss) -> Vote:
    return Vote(np.full(len(oof), 1 / len(oof)), read_settings(Settings, params).soft)


def fit_weighted(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> Vote:
    """Weigh each member by the log-odds of its being right, which is best if their errors are independent."""
    hits = len(y) * np.average(oof.argmax(axis=2) == y, axis=1, weights=weights)
    say = np.maximum(np.log((hits + 0.5) / (len(y) - hits + 0.5) * (oof.shape[2] - 1)), 0)
    if not say.any():
        return fit_equal(params, oof, y, weights, loss)
    return Vote(say / say.sum(), read_settings(Settings, params).soft)


def _space(trial: Trial, names: Sequence[str]) -> Params:
    return {"soft": trial.suggest_categorical("soft", [False, True])}


def _load(state: State) -> Vote:
    return Vote(**state)


VOTE = Combiner("vote", fit_equal, tasks=CLASSIFICATION, opt_in=True, load=_load)
SOFT_VOTE = Combiner(
    "soft_vote",
    lambda params, *data: fit_equal({"soft": True, **params}, *data),
    tasks=CLASSIFICATION,
    opt_in=True,
    load=_load,
)
WEIGHTED_VOTE = Combiner("weighted_vote", fit_weighted, _space, tasks=CLASSIFICATION, opt_in=True, load=_load)
