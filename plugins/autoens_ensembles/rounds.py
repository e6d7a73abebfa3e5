"""The two ways to make the rounds of a boost. Each yields a round's members and its weight, for ever."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autoens.plugin import Model, Rows, softmax

type FitBase = Callable[[Rows], Model]
Rounds = Iterator[tuple[list[Model], float]]

LEAST_STEP = 1e-3
LARGEST_RESPONSE = 4.0
LEAST_CURVATURE = 1e-4


def by_reweighting(fit_base: FitBase, train: Rows, rate: float, seed: int) -> Rounds:
    """AdaBoost: SAMME for classes, and Drucker's R2 with a linear loss for numbers."""
    given = np.ones(len(train)) if train.weights is None else train.weights
    rivals = 1 if train.info.task == "regression" else max(1, len(np.unique(train.y)) - 1)
    random, rows = np.random.default_rng(seed), train
    while True:
        member = fit_base(rows)
        misses = _misses(member.predict(train.X), train)
        error = float(np.average(misses, weights=rows.weights))
        # Half an imagined miss and half a hit keep the step finite.
        odds = (len(train) * (1 - error) + 0.5) / (len(train) * error + 0.5)
        step = rate * math.log(odds * rivals)
        yield [member], max(step, LEAST_STEP)
        if error == 0 or step <= 0:
            # Reweighting would change nothing, so it starts again from random weights.
            weights = given * random.exponential(size=len(train))
        else:
            weights = (given if rows.weights is None else rows.weights) * np.exp(step * misses)
        rows = replace(train, weights=weights / weights.mean())


def _misses(predicted: np.ndarray, train: Rows) -> np.ndarray:
    """How wrong each row is, from 0 to 1."""
    if train.info.task != "regression":
        return (predicted.argmax(axis=1) != train.y).astype(np.float64)
    errors = np.abs(predicted[:, 0] - train.y)
    if train.weights is not None:
        errors[train.weights == 0] = 0
    return errors / (errors.max() or 1)


def by_residuals(fit_base: FitBase, train: Rows, rate: float) -> Rounds:
    """Least-squares boosting for numbers, and LogitBoost for classes. The first round is not shrunk."""
    outputs = train.info.outputs
    # Each class takes its Newton step as if the others stood still, and this undoes the overshoot.
    damping = (outputs - 1) / outputs if outputs > 2 else 1.0
    total, step = np.zeros((len(train), outputs)), damping
    while True:
        members = [fit_base(rows) for rows in _residuals(train, total)]
        yield members, step
        total += step * residual_scores(members, train.X, outputs)
        step = rate * damping


def residual_scores(members: Sequence[Model], X: Any, outputs: int) -> np.ndarray:
    """Rows x outputs. Of two classes only the second has a member, and the first scores 0."""
    scores = np.zeros((X.shape[0], outputs))
    scores[:, -len(members) :] = np.hstack([member.predict(X) for member in members])
    return scores


def _residuals(train: Rows, total: np.ndarray) -> Iterator[Rows]:
    """The regression problems of the next round."""
    if train.info.task == "regression":
        yield replace(train, y=train.y - total[:, 0], info=replace(train.info, skewed=False))
        return
    info = replace(train.info, task="regression", outputs=1, loss="squared")
    probabilities = softmax(total)
    for index in range(train.info.outputs == 2, train.info.outputs):
        probability = probabilities[:, index]
        curvature = np.maximum(probability * (1 - probability), LEAST_CURVATURE)
        response = np.clip(
            ((train.y == index) - probability) / curvature, -LARGEST_RESPONSE, LARGEST_RESPONSE
        )
        weights = curvature if train.weights is None else curvature * train.weights
        yield replace(train, y=response, info=info, weights=weights / weights.mean())
