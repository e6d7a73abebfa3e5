"""The process's covariance, and what the training rows make of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autoens.plugin import Rows
from autoens_kernel.solving import factorised, squared_distances

LEAST_WEIGHT, LEAST_CURVATURE = 1e-6, 1e-3
INTERCEPT_VARIANCE = 0.5


class Scales(NamedTuple):
    """The function is a sum of each feature's own effect, and of a joint one that is alike in like rows."""

    own: np.ndarray
    """For each feature, the variance of its own effect."""
    joint: np.ndarray
    """For each feature, its weight in the squared distance between rows."""
    joint_variance: float
    noise: float


def likeness(left: np.ndarray, right: np.ndarray, right_lengths: np.ndarray | None = None) -> np.ndarray:
    """The rational quadratic kernel."""
    return 1 / (1 + squared_distances(left, right, right_lengths))


@dataclass(frozen=True)
class Observed:
    """Targets as a Gaussian likelihood sees them: centred, and of about unit variance."""

    targets: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    deviation: float
    binary: bool
    """If so, the process is the log-odds, and a step of Newton's method stands in for the targets."""

    @classmethod
    def of(cls, rows: Rows) -> Observed:
        weights = np.ones(len(rows)) if rows.weights is None else np.maximum(rows.weights, LEAST_WEIGHT)
        if rows.info.task == "binary":
            log_odds = np.log((weights @ rows.y + 0.5) / (weights @ (1 - rows.y) + 0.5))
            return cls(rows.y[:, None], weights, np.array([log_odds]), 1.0, binary=True)
        means = np.average(rows.targets(), axis=0, weights=weights)
        centred = rows.targets() - means
        deviation = float(np.sqrt(np.square(centred).mean())) or 1.0
        return cls(centred / deviation, weights, means, deviation, binary=False)

    def around(self, fitted: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Rows x outputs to fit next, and each row's noise."""
        from scipy.special import expit

        if not self.binary:
            return self.targets, noise / self.weights
        chances = expit(fitted + self.means)
        curvatures = np.maximum(chances * (1 - chances), LEAST_CURVATURE)
        return fitted + (self.targets - chances) / curvatures, 1 / (curvatures[:, 0] * self.weights)


class Posterior:
    def __init__(
        self, features: np.ndarray, scales: Scales, observed: Observed, start: np.ndarray, steps: int = 1
    ) -> None:
        """`start` is a guess at the fitted values. Only two classes need more than one step."""
        from scipy.linalg import cho_solve

        self.own = features * np.sqrt(scales.own, dtype=np.float32)
        self.joint = features * np.sqrt(scales.joint, dtype=np.float32)
        self.likeness = likeness(self.joint, self.joint)
        covariance = self.own @ self.own.T + scales.joint_variance * self.likeness + INTERCEPT_VARIANCE
        self.fitted = start
        for _ in range(steps if observed.binary else 1):
            targets, noises = observed.around(self.fitted, scales.noise)
            self._upper = factorised(covariance, covariance.diagonal() + noises)
            self.coefficients = cho_solve((self._upper, False), np.float32(targets), check_finite=False)
            self.fitted = targets - noises[:, None] * self.coefficients

    def precision(self) -> np.ndarray:
        """The inverse of the targets' covariance."""
        from scipy.linalg import lapack

        upper = np.triu(lapack.spotri(self._upper)[0])
        whole = upper + upper.T
        np.fill_diagonal(whole, upper.diagonal())
        return whole
