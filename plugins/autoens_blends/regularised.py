"""`logit`: non-negative weights on log-probabilities, or on values, pulled towards equal shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import LinearBlend, Loss, Params, log_probabilities, logit_weights, nonnegative_minimum

if TYPE_CHECKING:
    from optuna import Trial

DEFAULTS = {"penalty": 30.0, "floor": 1e-3}
LEAST_SHARE = 0.03
"""A member with less weight than this costs more at predict than it gives."""


def fit(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> LinearBlend:
    penalty, floor = (params.get(name, default) for name, default in DEFAULTS.items())
    equal = np.full(len(oof), 1 / len(oof))
    if loss.kind == "log":
        terms = log_probabilities(oof, floor)
        return LinearBlend(_pruned(logit_weights(terms, y, weights, equal, penalty)), log_floor=floor)
    centre = float(np.average(y, weights=weights))
    values = oof[:, :, 0] - centre
    shares = _pruned(_value_weights(values, y - centre, weights, equal, penalty, loss))
    missed = y - shares @ oof[:, :, 0]
    return LinearBlend(
        shares,
        intercept=float(
            np.median(missed) if loss.kind == "absolute" else np.average(missed, weights=weights)
        ),
    )


def _pruned(shares: np.ndarray) -> np.ndarray:
    if not shares.any():  # No member predicts anything, but a blend needs one.
        return 1e-3 * np.eye(len(shares))[0]
    kept = np.where(shares >= min(LEAST_SHARE * shares.sum(), shares.max()), shares, 0)
    return kept * shares.sum() / kept.sum()


def _value_weights(
    values: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    prior: np.ndarray,
    penalty: float,
    loss: Loss,
) -> np.ndarray:
    shares, row_weights = prior, np.ones(len(y)) if weights is None else weights
    for _ in range(4 if loss.kind == "absolute" else 1):
        missed = np.abs(y - shares @ values)
        typical = np.sqrt(np.mean(np.square(missed))) or 1.0
        # Rows count as the inverse of their noise, so that the penalty means the same on any scale.
        precision = row_weights / (
            typical * (np.maximum(missed, 0.05 * typical) if loss.kind == "absolute" else typical)
        )
        hessian = (values * precision) @ values.T + penalty * np.eye(len(values))
        shares = nonnegative_minimum(hessian, values @ (precision * y) + penalty * prior)
    return shares


def space(trial: Trial, names: Sequence[str]) -> Params:
    return {
        "penalty": trial.suggest_float("penalty", 3, 1000, log=True),
        "floor": trial.suggest_float("floor", 1e-5, 0.03, log=True),
    }
