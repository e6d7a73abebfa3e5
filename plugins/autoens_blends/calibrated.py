"""`calibrated`: the `logit` blend, corrected for how each member is unsure and for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import LinearBlend, Loss, Params, State, fields_of, log_probabilities, softmax
from autoens_blends import regularised

if TYPE_CHECKING:
    from optuna import Trial

DEFAULTS = {"penalty": regularised.DEFAULTS["penalty"], "stiffness": 10.0}
LINKS, MOST_STEPS = 3, 25
LINK_FLOORS, LINK_SCALES = (1e-5, 0.03, 0.0), np.array([0.5, 1, 2], np.float32)
"""Each link tells most apart in its own range: tiny, small and large probabilities. The last takes no log."""
FITTED_CELLS = 500_000
"""Rows times classes. The corrections are few, so a sample of the rows is enough."""
LEAST_SIGNAL = 0.05


@dataclass(frozen=True)
class CalibratedBlend:
    base: LinearBlend
    links: np.ndarray
    """Links x members with weight."""
    slopes: np.ndarray
    biases: np.ndarray
    """For each class, as are the slopes on the base's logits."""

    @property
    def weights(self) -> np.ndarray:
        return self.base.weights

    def predict(self, members: np.ndarray) -> np.ndarray:
        used, floors, weighing = self._prepared
        logits, corrections = weighing.dot(_terms(members.take(used, axis=0), floors))
        return self.probabilities(_centred(logits.reshape(members.shape[1:])), corrections)

    def probabilities(self, logits: np.ndarray, corrections: np.ndarray) -> np.ndarray:
        return softmax(logits * self._factors + self.biases + corrections.reshape(logits.shape))

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The members with weight, the floors, and what each term adds to the logits and the corrections."""
        used = np.flatnonzero(self.weights)
        weighing = np.zeros((2, 1 + LINKS, len(used)))
        weighing[0, 0], weighing[1, 1:] = self.weights[used], self.links * LINK_SCALES[:, None]
        return used, _floors(self.base), weighing.reshape(2, -1)

    @cached_property
    def _factors(self) -> np.ndarray:
        return 1 + self.slopes[None] / 2

    def save(self) -> State:
        return fields_of(self) | {"base": self.base.save()}

    @classmethod
    def load(cls, state: State) -> CalibratedBlend:
        return cls(**state | {"base": LinearBlend.load(state["base"])})


def _floors(base: LinearBlend) -> np.ndarray:
    return np.array([base.log_floor, *LINK_FLOORS])[:, None, None]


def _terms(used: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """A column for each cell, and a row for each member under the base's logarithm and then each link."""
    terms = used.reshape(1, len(used), -1) + floors
    np.log(terms[:-1], out=terms[:-1])
    return terms.reshape(-1, terms.shape[2])


def _centred(logits: np.ndarray) -> np.ndarray:
    return logits - np.add.reduce(logits, axis=1, keepdims=True) / logits.shape[1]


def _signal(predicted: np.ndarray, y: np.ndarray, weights: np.ndarray, loss: Loss) -> float:
    """The share of the loss that these predictions remove, beside guessing by how common each class is."""
    guessed = np.average(loss.per_row(np.bincount(y, weights)[y] / weights.sum()), weights=weights)
    return max(LEAST_SIGNAL, 1 - loss(predicted, y, weights) / max(guessed, 1e-9))


def fit(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> CalibratedBlend:
    from scipy.optimize import minimize

    penalty, stiffness = (params.get(name, default) for name, default in DEFAULTS.items())
    base = regularised.fit({"penalty": penalty}, oof, y, weights, loss)
    sample = np.random.default_rng(0).permutation(len(y))[: FITTED_CELLS // oof.shape[2]]
    oof, y = oof[:, sample].astype(np.float32, copy=False), y[sample]
    used = oof[base.weights != 0]
    logits = _centred(base.weighted_sum(oof)).astype(np.float32)
    links = _terms(used, _floors(base).astype(np.float32))[len(used) :]
    links *= LINK_SCALES.repeat(len(used))[:, None]
    rows, classes = np.arange(len(y)), oof.shape[2]
    row_weights = np.ones(len(y), np.float32) if weights is None else weights[sample].astype(np.float32)

    # Where little can be predicted, the shapes of the members' errors are mostly noise.
    of_links = stiffness / _signal(softmax(logits), y, row_weights, loss) ** 2
    stiffnesses = np.repeat([of_links, stiffness], [LINKS * len(used), 2 * classes])

    def blend_of(values: np.ndarray) -> CalibratedBlend:
        on_links, slopes, biases = np.split(values, [-2 * classes, -classes])
        return CalibratedBlend(base, on_links.reshape(LINKS, -1), slopes, biases)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        blend = blend_of(values.astype(np.float32))
        errors = blend.probabilities(logits, blend.links.ravel() @ links)
        total = -log_probabilities(errors[rows, y], 1e-12) @ row_weights
        errors[rows, y] -= 1
        errors = np.ascontiguousarray(errors * row_weights[:, None])
        gradient = np.hstack([links @ errors.ravel(), (errors * logits).sum(axis=0) / 2, errors.sum(axis=0)])
        return total + stiffnesses * values @ values / 2, gradient + stiffnesses * values

    start, options = np.zeros(len(stiffnesses)), {"maxfun": MOST_STEPS, "ftol": 1e-4}
    return blend_of(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x)


def space(trial: Trial, names: Sequence[str]) -> Params:
    return {name: trial.suggest_float(name, 3, 1000, log=True) for name in DEFAULTS}
