"""Metrics of predicted probabilities."""

import numpy as np

from autoens_metrics.labels import accuracy
from autoens_metrics.ranks import roc_auc

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
CALIBRATION_BINS = 10


def log_loss(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    of_truth = probabilities[np.arange(len(y)), y].astype(np.float64)
    return float(np.average(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)), weights=weights))


def brier(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    """The squared error of the positive class's probability, or summed over more than two classes."""
    classes = probabilities.shape[1]
    return _mean_square(y, probabilities, weights) * (1 if classes == 2 else classes)


def probability_rmse(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    return _mean_square(y, probabilities, weights) ** 0.5


def calibration_error(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    """The mean gap between probability and frequency in bins of equal width.

    It judges the positive class, or with more than two classes, each row's likeliest.
    """
    judged = np.ones_like(y) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    claimed = probabilities[np.arange(len(y)), judged]
    bins = np.clip((claimed * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    weights = np.ones(len(y)) if weights is None else weights
    return float(np.abs(np.bincount(bins, weights * (claimed - (y == judged)))).sum() / weights.sum())


def sar(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    """The mean of accuracy, ROC area and 1 - RMSE."""
    right = accuracy(y, probabilities.argmax(axis=1), weights)
    return (right + roc_auc(y, probabilities, weights) + 1 - probability_rmse(y, probabilities, weights)) / 3


def _mean_square(y: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None) -> float:
    errors = probabilities.astype(np.float64)
    errors[np.arange(len(y)), y] -= 1
    return float(np.average(np.einsum("ij,ij->i", errors, errors), weights=weights)) / errors.shape[1]
