"""Metrics of the order in which scores put the rows. Many classes are averaged, each against the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

LIFT_SHARE = 0.25


@dataclass(frozen=True)
class Curve:
    """The weight of the positive rows, and of all rows, above each distinct threshold, starting from 0."""

    hits: np.ndarray
    selected: np.ndarray

    @classmethod
    def of(cls, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> Curve:
        order = np.argsort(scores)[::-1]
        ordered = scores[order]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        if weights is None:
            hits, selected = np.cumsum(positive[order])[ends], ends + 1.0
        else:
            ordered_weights = weights[order].astype(np.float64, copy=False)
            hits = np.cumsum(positive[order] * ordered_weights)[ends]
            selected = np.cumsum(ordered_weights)[ends]
        return cls(np.append(0.0, hits), np.append(0.0, selected))

    def precision_at(self, selected: float) -> float:
        """The share of positives in the top `selected` weight of rows. Tied rows count in proportion."""
        return float(np.interp(selected, self.selected, self.hits) / selected)


def roc_auc(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
    def area(curve: Curve) -> float:
        false_alarms = curve.selected - curve.hits
        return np.trapezoid(curve.hits, false_alarms) / (curve.hits[-1] * false_alarms[-1])

    return _one_against_rest(area, y, scores, weights, undefined=0.5)


def average_precision(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
    def area(curve: Curve) -> float:
        precisions = curve.hits[1:] / np.maximum(curve.selected[1:], np.finfo(float).tiny)
        return np.diff(curve.hits) @ precisions / curve.hits[-1]

    return _one_against_rest(area, y, scores, weights, undefined=float(y.any()))


def break_even(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
    """Precision where it equals recall, which is when as many rows are selected as are positive."""

    def precision(curve: Curve) -> float:
        return curve.precision_at(curve.hits[-1])

    return _one_against_rest(precision, y, scores, weights, undefined=float(y.any()))


def lift(y: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
    """How many times commoner positives are in the top quarter of the rows than in all of them."""

    def ratio(curve: Curve) -> float:
        total = curve.selected[-1]
        return curve.precision_at(LIFT_SHARE * total) / curve.precision_at(total)

    return _one_against_rest(ratio, y, scores, weights, undefined=1.0)


def _one_against_rest(
    measure: Callable[[Curve], float],
    y: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None,
    *,
    undefined: float,
) -> float:
    """The mean over the classes that occur. With only one of them, every order scores `undefined`."""
    present = np.flatnonzero(np.bincount(y, weights))
    if len(present) < 2:
        return undefined
    positives = present[1:] if scores.shape[1] == 2 else present
    return float(np.mean([measure(Curve.of(y == index, scores[:, index], weights)) for index in positives]))
