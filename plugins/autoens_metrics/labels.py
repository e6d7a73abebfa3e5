"""Metrics of predicted class indices."""

import numpy as np


def accuracy(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.average(y == predicted, weights=weights))


def precision(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    hits, actual, claimed = _tally(y, predicted, weights)
    return _positive_or_macro(hits, claimed, actual + claimed > 0)


def recall(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    hits, actual, claimed = _tally(y, predicted, weights)
    return _positive_or_macro(hits, actual, actual + claimed > 0)


def f1(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    hits, actual, claimed = _tally(y, predicted, weights)
    return _positive_or_macro(2 * hits, actual + claimed, actual + claimed > 0)


def balanced_accuracy(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    hits, actual, _ = _tally(y, predicted, weights)
    return float(np.mean(hits[actual > 0] / actual[actual > 0]))


def mcc(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    """Matthews' correlation between the true and the predicted classes."""
    hits, actual, claimed = _tally(y, predicted, weights)
    if min(np.count_nonzero(actual), np.count_nonzero(claimed)) < 2:
        return 0.0
    total = actual.sum()
    spread = (total**2 - actual @ actual) * (total**2 - claimed @ claimed)
    return float((total * hits.sum() - actual @ claimed) / np.sqrt(spread))


def _tally(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """For each class, the weight of its rows predicted rightly, of its rows, and of the rows given to it."""
    classes = max(2, y.max() + 1, predicted.max() + 1)
    weights = np.ones(len(y)) if weights is None else weights
    return (
        np.bincount(y, weights * (y == predicted), classes),
        np.bincount(y, weights, classes),
        np.bincount(predicted, weights, classes),
    )


def _positive_or_macro(parts: np.ndarray, wholes: np.ndarray, seen: np.ndarray) -> float:
    shares = np.divide(parts, wholes, out=np.zeros(len(parts)), where=wholes > 0)
    return float(shares[1] if len(shares) == 2 else shares[seen].mean())
