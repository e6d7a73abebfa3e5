"""Kernels, and exact ridge regression with them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Shape = Literal["laplace", "matern", "gauss"]
BLOCK_CELLS = 100_000
"""Kernel matrices are filled in blocks that fit in the processor's cache."""


def squared_lengths(points: np.ndarray) -> np.ndarray:
    return np.vecdot(points, points)


def squared_distances(
    left: np.ndarray, right: np.ndarray, right_lengths: np.ndarray | None = None
) -> np.ndarray:
    """In single precision, though worked out in that of the points. The lengths are squared."""
    squares = (-2 * left) @ right.T
    squares += squared_lengths(left)[:, None]
    squares += squared_lengths(right) if right_lengths is None else right_lengths
    # The floor hides rounding error, which a square root would magnify between equal rows.
    return np.maximum(squares, 1e-10, dtype=np.float32, casting="same_kind")


def distances(left: np.ndarray, right: np.ndarray, right_lengths: np.ndarray | None = None) -> np.ndarray:
    squares = squared_distances(left, right, right_lengths)
    return np.sqrt(squares, out=squares)


def similarity(distance: np.ndarray, shape: Shape) -> np.ndarray:
    # Values too small for single precision are very slow to compute with.
    decay = np.exp(-np.minimum(np.square(distance) if shape == "gauss" else distance, 16))
    return decay * (1 + distance) if shape == "matern" else decay


def blocks(rows: int, columns: int) -> list[slice]:
    size = max(64, BLOCK_CELLS // columns)
    return [slice(start, start + size) for start in range(0, rows, size)]


def lower_gram(points: np.ndarray, shape: Shape) -> np.ndarray:
    """Only the lower triangle of the kernel matrix, which is all that Cholesky reads."""
    centred, gram = points - points.mean(axis=0), np.zeros((len(points), len(points)), np.float32)
    lengths = squared_lengths(centred)
    for block in blocks(len(points), len(points)):
        between = distances(centred[block], centred[: block.stop], lengths[: block.stop])
        gram[block, : block.stop] = similarity(between, shape)
    return gram


@dataclass(frozen=True)
class Solution:
    coefficients: np.ndarray
    held_out: np.ndarray
    """Predictions for the last rows by a fit without them. The factorisation gives these for nothing."""


def factorised(gram: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """The Cholesky factor, in the upper triangle, of `gram` with this diagonal or a slightly larger one."""
    from scipy.linalg import lapack

    failed, jitter = 1, 0.0
    while failed:
        system = gram.copy()
        np.fill_diagonal(system, diagonal + jitter)
        upper, failed = lapack.spotrf(system.T, overwrite_a=True, clean=False)
        jitter = max(1e-4, 10 * jitter)
        if jitter > 1e6:
            raise ValueError("the kernel matrix cannot be factorised")
    return upper


def solve(gram: np.ndarray, targets: np.ndarray, ridges: np.ndarray, held: int) -> Solution:
    from scipy.linalg import solve_triangular

    upper = factorised(gram, 1 + ridges)
    whitened = solve_triangular(upper, targets.astype(np.float32), trans="T", check_finite=False)
    kept = len(targets) - held
    return Solution(
        solve_triangular(upper, whitened, check_finite=False), upper[:kept, kept:].T @ whitened[:kept]
    )
