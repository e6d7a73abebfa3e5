"""The default combiners. Each is a weighted sum, and they differ in how they find the weights."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from autoens.plugin import (
    CLASSIFICATION,
    Combiner,
    LinearBlend,
    Loss,
    Params,
    greedy_weights,
    hookimpl,
    log_probabilities,
    logit_weights,
)
from autoens_blends import calibrated, regularised

if TYPE_CHECKING:
    from optuna import Trial


def best(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> LinearBlend:
    errors = [(loss.metric or loss)(member, y, weights) for member in oof]
    return LinearBlend(np.eye(len(oof))[np.argmin(errors)])


def mean(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> LinearBlend:
    return LinearBlend(np.full(len(oof), 1 / len(oof)))


def greedy(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> LinearBlend:
    blend = LinearBlend(greedy_weights(loss.margins(oof, y), weights, loss, params.get("steps", 24)))
    if loss.kind != "log" or not params.get("calibrate", True):
        return blend
    # A mean of probabilities is less sure than it should be.
    (sharpness,) = logit_weights(
        log_probabilities(blend.predict(oof))[None], y, weights, np.ones(1), penalty=10
    )
    return LinearBlend(blend.weights, temperature=1 / max(float(sharpness), 0.05))


def greedy_space(trial: Trial, names: Sequence[str]) -> Params:
    return {"steps": trial.suggest_int("steps", 4, 40, log=True)}


def weighted(
    params: Params, oof: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: Loss
) -> LinearBlend:
    shares = np.array(params.get("weights", np.ones(len(oof))), float)
    if shares.shape != (len(oof),):
        raise ValueError(f"there are {shares.size} weights for {len(oof)} members")
    return LinearBlend(shares / shares.sum())


def weighted_space(trial: Trial, names: Sequence[str]) -> Params:
    return {"weights": [trial.suggest_float(f"{name}.weight", 0.02, 1) for name in names]}


@hookimpl
def autoens_combiners() -> list[Combiner]:
    return [
        Combiner("best", best, load=LinearBlend.load),
        Combiner("mean", mean, load=LinearBlend.load),
        Combiner("greedy", greedy, greedy_space, opening={"steps": 24}, priority=0.9, load=LinearBlend.load),
        Combiner("weighted", weighted, weighted_space, load=LinearBlend.load),
        Combiner(
            "logit",
            regularised.fit,
            regularised.space,
            opening=regularised.DEFAULTS,
            priority=1,
            load=LinearBlend.load,
        ),
        Combiner(
            "calibrated",
            calibrated.fit,
            calibrated.space,
            opening=calibrated.DEFAULTS,
            priority=1.1,
            tasks=CLASSIFICATION,
            load=calibrated.CalibratedBlend.load,
        ),
    ]
