"""Metrics of predicted numbers."""

import numpy as np


def mse(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.average(np.square(np.subtract(y, predicted, dtype=np.float64)), weights=weights))


def rmse(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    return mse(y, predicted, weights) ** 0.5


def rmsle(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    """The RMSE of log(1 + value). A negative value counts as 0."""
    return rmse(np.log1p(np.maximum(y, 0)), np.log1p(np.maximum(predicted, 0)), weights)


def mae(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    return float(np.average(np.abs(y - predicted), weights=weights))


def mape(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    """The mean absolute error as a fraction of the true value. It is enormous where that is 0."""
    sizes = np.maximum(np.abs(y), np.finfo(np.float64).eps)
    return float(np.average(np.abs(y - predicted) / sizes, weights=weights))


def r2(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None) -> float:
    error = mse(y, predicted, weights)
    if y.min() == y.max():
        return float(error == 0)
    variance = mse(y, np.average(y, weights=weights), weights)
    return 1 - error / variance if variance else float(error == 0)
