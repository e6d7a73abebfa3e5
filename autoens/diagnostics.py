"""Boils out-of-fold predictions down to the curves and counts that a report draws. No row is kept."""

from collections.abc import Callable, Mapping

import numpy as np

from autoens.data.cells import sample_rows
from autoens.data.target import Target
from autoens.decisions import Cuts
from autoens.plugin import Loss
from autoens.summary import ClassCurves, Diagnostics, Grid, Points, Residuals

SORTED_ROWS = 60_000
"""Shared among the classes that get curves."""
CORRELATED_ROWS = 4_000
CLASSES_WITH_CURVES, CLASSES_IN_CONFUSION = 6, 26
CURVE_POINTS, BANDS, BINS = 60, 10, 30

type OutOfFold = Callable[[np.ndarray], np.ndarray]
"""A member's predictions at some positions among the scored rows."""


def diagnose(
    target: Target,
    predicted: np.ndarray,
    tilt: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    members: Mapping[str, OutOfFold],
    loss: Loss,
) -> Diagnostics:
    diversity = _error_correlations(members, y, loss)
    if target.classes is None:
        rows = sample_rows(len(y), SORTED_ROWS // 3)
        return Diagnostics(diversity, residuals=_residuals(predicted[rows, 0], y[rows], weights[rows]))

    labels = [str(label) for label in target.classes]
    totals = np.bincount(y, weights, len(labels))
    commonest = np.argsort(-totals, kind="stable")
    drawn = [target.positive] if target.task == "binary" else commonest[:CLASSES_WITH_CURVES].tolist()
    rows = sample_rows(len(y), SORTED_ROWS // len(drawn))
    curves = [
        _class_curves(labels[index], predicted[rows, index], positive, weights[rows])
        for index in drawn
        if (positive := y[rows] == index).any() and not positive.all()
    ]
    shown = np.sort(commonest[:CLASSES_IN_CONFUSION])
    pairs = y * len(labels) + (predicted * tilt).argmax(axis=1)
    counts = np.bincount(pairs, weights, len(labels) ** 2).reshape(len(labels), -1)[np.ix_(shown, shown)]
    names = [labels[index] for index in shown]
    return Diagnostics(diversity, curves, Grid(x=names, y=names, z=counts.round().tolist()))


def _error_correlations(members: Mapping[str, OutOfFold], y: np.ndarray, loss: Loss) -> Grid:
    rows = sample_rows(len(y), CORRELATED_ROWS)
    errors = np.array([loss.margins(predict(rows), y[rows]) for predict in members.values()], np.float64)
    errors -= errors.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(errors, axis=1, keepdims=True)
    errors /= np.where(lengths > 0, lengths, 1)
    return Grid(x=list(members), y=list(members), z=(errors @ errors.T).round(3).tolist())


def _class_curves(
    label: str, probability: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> ClassCurves:
    cuts = Cuts.of(probability, positive, weights)
    recall, alarm_rate = cuts.recall, cuts.false_alarms / cuts.false_alarms[-1]
    flagged = (cuts.hits + cuts.false_alarms) / weights.sum()
    prevalence = float(np.average(positive, weights=weights))
    # Even steps along the ROC curve put points wherever either rate moves.
    along = np.linspace(0, 2, CURVE_POINTS + 1)[1:]
    at = np.unique(np.searchsorted(recall + alarm_rate, along).clip(max=len(recall) - 1))

    bands = (probability * BANDS).astype(int).clip(0, BANDS - 1)
    filled = np.bincount(bands, minlength=BANDS) >= min(10, len(bands) // BANDS + 1)
    sizes, said, seen = (
        np.bincount(bands, weights * each, BANDS)[filled] for each in (1, probability, positive)
    )
    return ClassCurves(
        label=label,
        prevalence=prevalence,
        auc=float(np.trapezoid(np.append(0, recall), np.append(0, alarm_rate))),
        roc=_points(np.append(0, alarm_rate[at]), np.append(0, recall[at])),
        precision_recall=_points(recall[at], cuts.precision[at]),
        lift=_points(flagged[at], cuts.precision[at] / prevalence),
        calibration=_points(said / sizes, seen / sizes),
    )


def _residuals(predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Residuals:
    errors = y - predicted
    bands = np.array_split(np.argsort(predicted), np.clip(len(y) // 30, 1, 2 * BANDS))
    low, middle, high = np.transpose(
        [
            np.quantile(errors[band], [0.05, 0.5, 0.95], weights=weights[band], method="inverted_cdf")
            for band in bands
        ]
    ).tolist()
    levels = [float(predicted[band].mean()) for band in bands]
    value_edges, error_edges = _edges(y), _edges(errors)
    cells = np.histogram2d(y, predicted, (value_edges, value_edges), weights=weights)[0]
    centres = _centres(value_edges)
    return Residuals(
        density=Grid(x=centres, y=centres, z=cells.round(1).tolist()),
        low=Points(x=levels, y=low),
        median=Points(x=levels, y=middle),
        high=Points(x=levels, y=high),
        histogram=Points(
            x=_centres(error_edges), y=np.histogram(errors, error_edges, weights=weights)[0].tolist()
        ),
    )


def _edges(values: np.ndarray) -> np.ndarray:
    """Bins that a few outliers cannot stretch."""
    low, high = np.quantile(values, [0.005, 0.995])
    margin = 0.02 * (high - low) or 0.01 * abs(high) or 0.5
    return np.linspace(low - margin, high + margin, BINS + 1)


def _centres(edges: np.ndarray) -> list[float]:
    return ((edges[1:] + edges[:-1]) / 2).tolist()


def _points(x: np.ndarray, y: np.ndarray) -> Points:
    return Points(x=x.round(4).tolist(), y=y.round(4).tolist())
