"""Stacking: a linear meta-learner, fitted on predictions that the members made out of fold."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import Combiner, LinearMap, Loss, Params, State, log_probabilities, read_settings

if TYPE_CHECKING:
    from optuna import Trial

# Without a generous floor, one member's confident mistake outweighs all the others.
PROBABILITY_FLOOR = 1e-3


@dataclass(frozen=True)
class Settings:
    penalty: float = 10.0


@dataclass(frozen=True)
class Stack:
    weights: np.ndarray
    """Each member's share of the meta-learner's coefficients, by size."""
    meta: LinearMap

    def predict(self, members: np.ndarray) -> np.ndarray:
        return self.meta.predict(_features(members))

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Stack:
        return cls(state["weights"], LinearMap(**state["meta"]))


def _features(members: np.ndarray) -> np.ndarray:
    """Rows x (members x outputs): values as they are, and probabilities as centred logarithms."""
    if members.shape[2] > 1:
        logs = log_probabilities(members, PROBABILITY_FLOOR)
        members = logs - logs.mean(axis=2, keepdims=True)
    return np.hstack(list(members))


def fit(params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss) -> Stack:
    members, _, outputs = oof.shape
    # In regression the penalty follows the target's units, so that one range suits every table.
    penalty = read_settings(Settings, params).penalty * (float(y.var()) or 1 if outputs == 1 else 1)
    meta = LinearMap.fit(_features(oof), y, weights, outputs, penalty=penalty)
    sizes = np.abs(meta.coefficients).reshape(members, -1).sum(axis=1)
    return Stack(sizes / sizes.sum() if sizes.any() else np.full(members, 1 / members), meta)


def space(trial: Trial, names: Sequence[str]) -> Params:
    return {"penalty": trial.suggest_float("penalty", 0.1, 1000, log=True)}


STACK = Combiner("stack", fit, space, opt_in=True, load=Stack.load)
