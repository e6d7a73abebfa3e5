"""Column scaling, for the learners that measure distances."""

from typing import Literal

import numpy as np

Scaling = Literal["none", "minmax", "standard"]


def fit_scale(X: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Each column's origin and unit, as 2 x columns."""
    X = X.astype(np.float64)
    if scaling == "none":
        return np.array([np.zeros(X.shape[1]), np.ones(X.shape[1])])
    ranges = np.ptp(X, axis=0)
    origin, unit = (X.min(axis=0), ranges) if scaling == "minmax" else (X.mean(axis=0), X.std(axis=0))
    return np.array([origin, np.where(ranges > 0, unit, 1)])


def rescale(X: np.ndarray, scale: np.ndarray) -> np.ndarray:
    origin, unit = scale
    return (X - origin) / unit
