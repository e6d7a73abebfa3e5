"""`calibrated`: the `logit` blend, corrected for how each member is unsure and for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import LinearBlend, Loss, Params, State, log_probabilities, softmax
from autoens_blends import regularised

if TYPE_CHECKING:
    from optuna import Trial

DEFAULTS = {"penalty": 30.0, "stiffness": 10.0}
MOST_STEPS = 25


@dataclass(frozen=True)
class CalibratedBlend:
    base: LinearBlend
    links: np.ndarray
    """A weight for each of `_terms`."""
    slopes: np.ndarray
    biases: np.ndarray
    """For each class, as are the slopes on the base's logits."""

    @property
    def weights(self) -> np.ndarray:
        return self.base.weights

    def predict(self, members: np.ndarray) -> np.ndarray:
        return self.probabilities(*_terms(self.base, members))

    def probabilities(self, logits: np.ndarray, terms: np.ndarray) -> np.ndarray:
        corrections = (self.links @ terms).reshape(logits.shape)
        return softmax(logits * (1 + self.slopes / 2) + self.biases + corrections)

    def save(self) -> State:
        return vars(self) | {"base": self.base.save()}

    @classmethod
    def load(cls, state: State) -> CalibratedBlend:
        return cls(**state | {"base": LinearBlend.load(state["base"])})


def _terms(base: LinearBlend, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The base's centred logits, and three links for each member: one for each range of probability."""
    used = np.flatnonzero(base.weights)
    members = members[used]
    logits = np.einsum("m,mro->ro", base.weights[used], log_probabilities(members, regularised.FLOOR))
    links = [log_probabilities(members, 1e-5) / 2, log_probabilities(members, 0.03), 2 * members]
    return logits - logits.mean(axis=1, keepdims=True), np.concatenate(links).reshape(3 * len(used), -1)


def fit(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> CalibratedBlend:
    from scipy.optimize import minimize

    penalty, stiffness = (params.get(name, default) for name, default in DEFAULTS.items())
    base = regularised.fit({"penalty": penalty}, oof, y, weights, loss)
    logits, terms = (part.astype(np.float32) for part in _terms(base, oof))
    rows, classes = np.arange(len(y)), oof.shape[2]
    row_weights = np.ones(len(y), np.float32) if weights is None else weights.astype(np.float32)

    def blend_of(values: np.ndarray) -> CalibratedBlend:
        return CalibratedBlend(base, *np.split(values, [len(terms), len(terms) + classes]))

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        errors = blend_of(values.astype(np.float32)).probabilities(logits, terms)
        total = -log_probabilities(errors[rows, y], 1e-12) @ row_weights
        errors[rows, y] -= 1
        errors = np.ascontiguousarray(errors * row_weights[:, None])
        gradient = np.hstack([terms @ errors.ravel(), (errors * logits).sum(axis=0) / 2, errors.sum(axis=0)])
        return total + stiffness / 2 * values @ values, gradient + stiffness * values

    start, options = np.zeros(len(terms) + 2 * classes), {"maxfun": MOST_STEPS, "ftol": 1e-4}
    return blend_of(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x)


def space(trial: Trial, names: Sequence[str]) -> Params:
    return {name: trial.suggest_float(name, 3, 1000, log=True) for name in DEFAULTS}
