"""Chooses where to cut the positive class's probability: by a floor on precision or recall, or by costs."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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
        outcome = f"precision {self.precision:.3f} and recall {self.recall:.3f} out of fold"
        if self.met:
            return f"Threshold {self.threshold:.4g}, {self.rule}: {outcome}."
        return f"There is no threshold {self.rule}. The closest, {self.threshold:.4g}, gives {outcome}."


@dataclass(frozen=True)
class Rule:
    """What the user asks of the threshold. Exactly one field is set."""

    probability: float | None = None
    precision: float | None = None
    recall: float | None = None
    costs: Sequence[float] | None = None
    """Of a false positive, and of a false negative."""

    @classmethod
    def of(cls, given: object) -> Rule:
        """From a probability, or from a mapping such as {"precision": 0.9}."""
        asked: Mapping[str, Any] = given if isinstance(given, Mapping) else {"probability": given}
        match list(asked.items()):
            case [("probability", value)] if _is_positive(value) and value < 1:
                return cls(probability=float(value))
            case [("precision" | "recall" as name, value)] if _is_positive(value) and value <= 1:
                return cls(**{name: value})
            case [("costs", [_, _] as costs)] if all(map(_is_positive, costs)):
                return cls(costs=costs)
        raise InputError(
            f"Cannot use the threshold {given!r}. Give one of these: a probability between 0 and 1; a "
            "'precision' or a 'recall' of up to 1; the 'costs' of a false positive and a false negative."
        )

    def __str__(self) -> str:
        if self.probability:
            return "as given"
        if self.costs:
            return f"for costs of {self.costs[0]:g} a false positive and {self.costs[1]:g} a false negative"
        name, floor = ("precision", self.precision) if self.precision else ("recall", self.recall)
        return f"for a {name} of at least {floor:g}"

    def decide(self, probability: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Decision:
        cuts, met = Cuts.of(probability, positive, weights), True
        if self.probability:
            threshold = self.probability
        elif not positive.any():  # A holdout can miss a very rare class.
            threshold, met = 0.5, False
        elif self.costs:
            threshold = _cheapest(cuts, probability, positive, weights, *self.costs)
        elif self.recall:
            enough = cuts.recall >= self.recall - ROUNDING
            threshold = cuts.thresholds[np.argmax(cuts.precision * enough)]
        else:
            assert self.precision
            met = bool(cuts.precision.max() >= self.precision - ROUNDING)
            enough = cuts.precision >= min(self.precision, cuts.precision.max()) - ROUNDING
            threshold = cuts.thresholds[np.argmax(cuts.recall * enough)]
        flagged = weights * (probability > np.float64(threshold))
        hits = flagged @ positive
        precision, recall = hits / (flagged.sum() or 1), hits / (weights @ positive or 1)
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


def _is_positive(value: object) -> bool:
    return isinstance(value, numbers.Real) and 0 < float(value) < math.inf
