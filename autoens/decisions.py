"""Chooses where to cut the probability of the positive class: by a floor on precision or recall, or by costs."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autoens.errors import InputError

ROUNDING = 1e-12


@dataclass(frozen=True)
class Cuts:
    """Every way to flag the likeliest rows, from the fewest to all. Rows that tie are never parted."""

    thresholds: np.ndarray
    hits: np.ndarray
    false_alarms: np.ndarray
    """Like `hits`, the total weight of such rows above each threshold."""

    @classmethod
    def of(cls, probability: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Cuts:
        order = np.argsort(-probability)
        ranked = probability[order].astype(np.float64)
        ends = np.append(np.flatnonzero(np.diff(ranked)), len(ranked) - 1)
        halfway = (ranked[ends] + np.append(ranked[ends[:-1] + 1], 0.0)) / 2
        return cls(halfway, *(np.cumsum((weights * side)[order])[ends] for side in (positive, ~positive)))

    @property
    def precision(self) -> np.ndarray:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / self.hits[-1]


@dataclass(frozen=True)
class Decision:
    """The chosen threshold, and what it does out of fold."""

    rule: str
    threshold: float
    precision: float
    recall: float
    met: bool

    def tilt(self, positive: int) -> np.ndarray:
        """Factors on the two probabilities under which the positive class wins above the threshold."""
        return np.where(np.arange(2) == positive, 1 - self.threshold, self.threshold)

    def __str__(self) -> str:
        outcome = f"{self.threshold:.4g} gives precision {self.precision:.3f} and recall {self.recall:.3f}"
        if self.met:
            return f"For {self.rule}, the threshold {outcome} out of fold."
        return f"No threshold reaches {self.rule}. The closest, {outcome} out of fold."


@dataclass(frozen=True)
class Rule:
    """What the user asks of the threshold. It is false if nothing is asked."""

    min_precision: float | None = None
    min_recall: float | None = None
    costs: Sequence[float] | None = None
    """Of a false positive, and of a false negative."""

    def __post_init__(self) -> None:
        given = [name for name, value in vars(self).items() if value is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each set the threshold. Give one of them.")
        for name in ("min_precision", "min_recall"):
            if name in given and not _is_positive(floor := getattr(self, name), most=1):
                raise InputError(f"{name} must be above 0 and at most 1, not {floor!r}.")
        pair = isinstance(self.costs, list | tuple) and len(self.costs) == 2
        if self.costs is not None and not (pair and all(map(_is_positive, self.costs))):
            raise InputError(
                "costs must be two numbers above 0, for a false positive and a false negative, "
                f"not {self.costs!r}."
            )

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def __str__(self) -> str:
        if self.costs:
            return f"costs of {self.costs[0]:g} a false positive and {self.costs[1]:g} a false negative"
        floor = self.min_precision or self.min_recall
        return f"a {'precision' if self.min_precision else 'recall'} of at least {floor:g}"

    def check(self, task: str) -> None:
        if self and task != "binary":
            raise InputError(f"A threshold for {self} needs two classes, but the target is {task}.")

    def decide(self, probability: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Decision:
        if not positive.any():
            raise InputError(f"No scored row is positive, so there is no threshold for {self}.")
        cuts, met = Cuts.of(probability, positive, weights), True
        if self.costs:
            threshold = _cheapest(cuts, probability, positive, weights, *self.costs)
        elif self.min_recall:
            enough = cuts.recall >= self.min_recall - ROUNDING
            threshold = cuts.thresholds[np.argmax(cuts.precision * enough)]
        else:
            assert self.min_precision
            met = bool(cuts.precision.max() >= self.min_precision - ROUNDING)
            enough = cuts.precision >= min(self.min_precision, cuts.precision.max()) - ROUNDING
            threshold = cuts.thresholds[np.argmax(cuts.recall * enough)]
        flagged = weights * (probability > np.float64(threshold))
        hits = flagged @ positive
        precision, recall = hits / (flagged.sum() or 1), hits / (weights @ positive)
        return Decision(str(self), float(threshold), float(precision), float(recall), met)


def _cheapest(
    cuts: Cuts,
    probability: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    false_positive: float,
    false_negative: float,
) -> float:
    """The threshold that is right for calibrated probabilities, unless the rows clearly show a better one."""
    in_theory = false_positive / (false_positive + false_negative)
    observed = cuts.thresholds[np.argmin(false_positive * cuts.false_alarms - false_negative * cuts.hits)]
    newly_flagged = (probability > observed).astype(int) - (probability > in_theory)
    savings = newly_flagged * weights * np.where(positive, false_negative, -false_positive)
    return observed if savings.sum() > 2 * np.linalg.norm(savings) else in_theory


def _is_positive(value: object, most: float = math.inf) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value) and 0 < float(value) <= most
