"""Building blocks for combiners."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from autoens.plugin.records import State
from autoens.plugin.rows import Rows

PROBABILITY_FLOOR = 1e-6


def softmax(scores: np.ndarray) -> np.ndarray:
    # For one row, NumPy takes longer to set up a sum than Python takes to do it.
    if scores.size == scores.shape[-1]:
        powers = np.exp(scores - max(scores.ravel().tolist()))
        return powers / sum(powers.ravel().tolist())
    by_class = np.ascontiguousarray(scores.T)  # NumPy reduces a short last axis slowly.
    by_class = np.exp(by_class - by_class.max(axis=0))
    return (by_class / by_class.sum(axis=0)).T


def log_probabilities(probabilities: np.ndarray, floor: float = PROBABILITY_FLOOR) -> np.ndarray:
    return np.log(probabilities + floor)


@dataclass(frozen=True)
class Loss:
    """A smooth loss to fit on, lower being better. Call it as `loss(predicted, y, weights)`."""

    kind: Literal["log", "squared", "absolute"]
    metric: Callable[[np.ndarray, np.ndarray, np.ndarray | None], float] | None = None
    """The user's own metric, with the same arguments and direction. It may be slow and bumpy."""

    def __call__(self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        return float(np.average(self.per_row(self.margins(predicted, y)), weights=weights))

    def margins(self, predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The one number per row that the loss depends on: the true class's probability, or the error."""
        if self.kind == "log":
            return predicted[..., np.arange(len(y)), y]
        return predicted[..., 0] - y

    def per_row(self, margins: np.ndarray) -> np.ndarray:
        if self.kind == "log":
            return -log_probabilities(margins)
        return np.square(margins) if self.kind == "squared" else np.abs(margins)


def loss_on(rows: Rows, predicted: np.ndarray) -> float:
    """The training loss of a prediction for these rows: what a learner tells its stopper."""
    return Loss(rows.info.loss if rows.info.task == "regression" else "log")(predicted, rows.y, rows.weights)


def greedy_weights(
    margins: np.ndarray, weights: np.ndarray | None, loss: Loss, steps: int = 24
) -> np.ndarray:
    """Caruana's ensemble selection: add, with replacement, whichever member most improves the mean.

    `margins` is members x rows, from `loss.margins`.
    """
    scale = 1.0 if loss.kind == "log" else np.abs(margins).max() or 1.0
    margins = np.ascontiguousarray(margins / scale, dtype=np.float32)
    row_weights = np.ones(margins.shape[1], np.float32) if weights is None else weights.astype(np.float32)
    counts, total = np.zeros(len(margins)), np.zeros(margins.shape[1], np.float32)
    best, lowest = np.full(len(margins), 1 / len(margins)), np.inf
    for step in range(1, steps + 1):
        losses = loss.per_row((margins + total) * np.float32(1 / step)) @ row_weights
        pick = losses.argmin()
        counts[pick] += 1
        total += margins[pick]
        if losses[pick] < lowest:
            best, lowest = counts / step, losses[pick]
    return best


@dataclass(frozen=True)
class LinearBlend:
    """A weighted sum of the members' predictions. Its combiner sets `load=LinearBlend.load`."""

    weights: np.ndarray
    log_floor: float | None = None
    """If set, the sum is over log(probability + floor), and a softmax follows."""
    temperature: float = 1.0
    """Below 1 sharpens the blended probabilities; above 1 softens them."""
    intercept: float = 0.0

    def weighted_sum(self, members: np.ndarray) -> np.ndarray:
        used, weights = self._used
        terms = members.take(used, axis=0).reshape(len(used), -1)
        terms = log_probabilities(terms, self.log_floor) if self.log_floor else terms
        total = weights.dot(terms).reshape(members.shape[1:])
        return total + self.intercept if self.intercept else total

    @cached_property
    def _used(self) -> tuple[np.ndarray, np.ndarray]:
        return self.weights.nonzero()[0], self.weights[self.weights != 0]

    def predict(self, members: np.ndarray) -> np.ndarray:
        blended = self.weighted_sum(members)
        if self.log_floor:
            return softmax(blended)
        return blended if self.temperature == 1 else softmax(log_probabilities(blended) / self.temperature)

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> LinearBlend:
        return cls(**state)
