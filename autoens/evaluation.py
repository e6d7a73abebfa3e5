"""Scores a fitted ensemble on rows that it has not seen, and says how far luck could move the score."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens.data.problem import Sample, beside
from autoens.data.side import read_groups, read_weights
from autoens.data.target import Target
from autoens.ensemble import Ensemble
from autoens.errors import InputError
from autoens.scoring import Scorer

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
RESAMPLED_ROWS = 5_000_000


@dataclass(frozen=True)
class Evaluation:
    metric: str
    direction: str
    score: float
    interval: tuple[float, float] | None
    """A 95% bootstrap interval, unless the rows are too few to give one."""
    baseline_score: float
    """The score of the best constant prediction for these rows."""
    rows: int


@dataclass(frozen=True)
class Truth:
    y: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray | None

    @classmethod
    def of(cls, sample: Sample, target: Target) -> Truth:
        y = target.encode(sample.y)
        weights = beside(len(y), "sample_weight", sample.weights, read_weights)
        return cls(y, weights, beside(len(y), "groups", sample.groups, read_groups))

    def check_rows(self, rows: int) -> None:
        if rows != len(self.y) or not rows:
            raise InputError(f"X has {rows:,} rows and y has {len(self.y):,}. Give a label for each row.")


def score(ensemble: Ensemble, sample: Sample, metric: Any) -> float:
    scorer, predicted, truth = _prepare(ensemble, sample, metric)
    return scorer.score(predicted, truth.y, truth.weights)


def evaluate(ensemble: Ensemble, sample: Sample, metric: Any) -> Evaluation:
    scorer, predicted, truth = _prepare(ensemble, sample, metric)
    y, weights = truth.y, truth.weights
    scorer.check(y, weights)
    with np.errstate(all="ignore"):  # A resample can lack a class, or any weight.
        resampled = np.array(
            [
                scorer.score(predicted[rows], y[rows], None if weights is None else weights[rows])
                for rows in _resamples(truth)
            ]
        )
    resampled = resampled[np.isfinite(resampled)]
    return Evaluation(
        scorer.metric.name,
        scorer.metric.direction,
        scorer.score(predicted, y, weights),
        _middle_95_percent(resampled) if len(resampled) else None,
        scorer.score(scorer.baseline(y, weights), y, weights),
        len(y),
    )


def _middle_95_percent(scores: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(scores, [0.025, 0.975]).tolist()
    return low, high


def _prepare(ensemble: Ensemble, sample: Sample, metric: Any) -> tuple[Scorer, np.ndarray, Truth]:
    scorer, truth = Scorer.resolve(metric, ensemble.target), Truth.of(sample, ensemble.target)
    outputs = ensemble.outputs(ensemble.schema.encode(sample.X))
    truth.check_rows(len(outputs))
    return scorer, outputs * ensemble.tilt if scorer.metric.reads == "labels" else outputs, truth


def _resamples(truth: Truth) -> Iterator[np.ndarray]:
    """Bootstrap samples of the rows that have weight. A group is drawn whole, since its rows are alike."""
    rows = np.arange(len(truth.y)) if truth.weights is None else np.flatnonzero(truth.weights)
    _, units = np.unique(rows if truth.groups is None else truth.groups[rows], return_inverse=True)
    count, rng = units.max() + 1, np.random.default_rng(0)
    for _ in range(np.clip(RESAMPLED_ROWS // len(rows), FEWEST_RESAMPLES, RESAMPLES) if count > 1 else 0):
        yield np.repeat(rows, np.bincount(rng.integers(count, size=count), minlength=count)[units])
