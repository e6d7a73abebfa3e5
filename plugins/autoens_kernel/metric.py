"""Learns which directions matter, from the mean outer product of a fit's gradients.

This is the recursive feature machine of Radhakrishnan et al. (2024).
"""

import numpy as np

from autoens_kernel.solving import distances, lower_gram, similarity, solve

ROWS_PER_COLUMN = 5
LAPLACE_WIDTH, RIDGE = 3.0, 0.05


def project(X: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """A projection is a matrix, or a scale for each column."""
    return X * projection if projection.ndim == 1 else X @ projection


def normalised(X: np.ndarray, projection: np.ndarray, width: float) -> np.ndarray:
    """The projection, scaled so that `width` typical distances come to 1."""
    points = project(X[:300], projection)
    between = distances(points, points)
    apart = between[between > 0.01 * between.max()]
    return (projection / (width * max(float(np.median(apart)), 1e-4))).astype(np.float32)


def learn_projection(
    X: np.ndarray, targets: np.ndarray, *, full: bool, power: float, rounds: int, random: np.random.Generator
) -> np.ndarray:
    projection = np.ones(X.shape[1], np.float32)
    for _ in range(rounds if power else 0):
        projection = normalised(X, projection, LAPLACE_WIDTH)
        gradients = project(_gradients(project(X, projection), targets, random), projection.T)
        if not gradients.any():
            break
        gradients /= np.abs(gradients).max()
        # With few rows for each column, how columns go together is mostly noise.
        trust = 1 - ROWS_PER_COLUMN * X.shape[1] / len(X) if full else 0
        if trust > 0:
            outer = gradients.T @ gradients
            strengths, directions = np.linalg.eigh(trust * outer + (1 - trust) * np.diag(outer.diagonal()))
            kept = strengths > 1e-5 * strengths.max()
            projection = directions[:, kept] * strengths[kept] ** power
        else:
            projection = np.square(gradients).sum(axis=0) ** power
    return projection


def _gradients(points: np.ndarray, targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    points = points - points.mean(axis=0)
    coefficients = solve(
        lower_gram(points, "laplace"), targets, np.full(len(points), RIDGE), held=0
    ).coefficients
    between = distances(points, points)
    pull = np.where(between > 2e-3, similarity(between, "laplace") / between, 0)
    # A random mix of the outputs has the same mean outer product as all of them, at the cost of one.
    pull *= random.choice(np.array([-1, 1], np.float32), targets.shape) @ coefficients.T
    return pull @ points - pull.sum(axis=1, keepdims=True) * points
