"""Learns the scales that make the training targets likeliest. That needs no held-out rows."""

import numpy as np

from autoens.plugin import Context
from autoens_gaussian.basis import KINDS, Basis
from autoens_gaussian.posterior import Observed, Posterior, Scales

OWN, JOINT = np.array([0.2, 0.1, 0.2]), np.array([0.15, 0.05, 0.15])
"""Where the scales of each kind of feature start, before they are shared among the columns."""
JOINT_VARIANCE, NOISE, LEAST_NOISE = 0.7, 0.3, 1e-3
LOG_ODDS_VARIANCE = 3.5
KIND_SPREAD, OVERALL_SPREAD = 2.0, 3.0
STEP, MOMENTUM, MEMORY, FLAT_SLOPE = 0.5, 0.6, 0.8, 0.3


class Prior:
    """Ties the scales together, so that few rows cannot overfit them.

    The logarithm of a feature's scale is a sum of normal effects: one for its column, one for its kind, and
    one for the pair. The last two effects of all are on the joint variance and the noise.
    """

    def __init__(self, basis: Basis, spread: float, variance: float) -> None:
        columns = np.tile(basis.columns, (2, 1))  # A row for the own scales, and one for the joint.
        kinds = np.array([basis.kinds, basis.kinds + len(KINDS)])
        column_count, kind_count = columns.max() + 1, 2 * len(KINDS)
        sizes = [column_count, column_count * kind_count, kind_count, 2]
        self.spreads = np.repeat([spread, spread, KIND_SPREAD, OVERALL_SPREAD], sizes)
        self._effects = np.array([columns, sizes[0] + columns * kind_count + kinds, sum(sizes[:2]) + kinds])
        self._starts = np.concatenate([variance * OWN, JOINT])[kinds] / column_count
        self._joint_variance = variance * JOINT_VARIANCE

    def scales(self, effects: np.ndarray) -> Scales:
        own, joint = self._starts * np.exp(effects[self._effects].sum(axis=0))
        on_variance, on_noise = np.exp(effects[-2:]).tolist()
        return Scales(own, joint, self._joint_variance * on_variance, NOISE * on_noise + LEAST_NOISE)

    def slopes(self, effects: np.ndarray, by_scale: Scales) -> np.ndarray:
        """Of the log posterior, from those of the log likelihood against the logarithm of each scale."""
        by_feature = np.broadcast_to([by_scale.own, by_scale.joint], self._effects.shape)
        slopes = np.bincount(self._effects.ravel(), by_feature.ravel(), len(effects))
        slopes[-2:] = by_scale.joint_variance, by_scale.noise
        return slopes - effects / np.square(self.spreads)


def learn_scales(
    basis: Basis, features: np.ndarray, observed: Observed, spread: float, steps: int, context: Context
) -> Scales:
    """Climbs by Adam, with steps that shrink over the second half."""
    prior = Prior(basis, spread, LOG_ODDS_VARIANCE if observed.binary else 1.0)
    effects, mean, square = np.zeros((3, len(prior.spreads)))
    fitted = np.zeros(observed.targets.shape)
    for step in range(1, steps + 1):
        scales = prior.scales(effects)
        posterior = Posterior(features, scales, observed, fitted)
        fitted = posterior.fitted
        slopes = prior.slopes(effects, likelihood_slopes(posterior, scales, observed))
        mean += (1 - MOMENTUM) * (slopes - mean)
        square += (1 - MEMORY) * (np.square(slopes) - square)
        direction = mean / (1 - MOMENTUM**step) / (np.sqrt(square / (1 - MEMORY**step)) + FLAT_SLOPE)
        effects += STEP * min(1, 2 * (steps + 1 - step) / steps) * direction
        if context.seconds_left <= 0:
            break
    return prior.scales(effects)


def likelihood_slopes(posterior: Posterior, scales: Scales, observed: Observed) -> Scales:
    """Of the log marginal likelihood, against the logarithm of each scale."""
    coefficients, own, joint = posterior.coefficients, posterior.own, posterior.joint
    by_covariance = (coefficients @ coefficients.T - coefficients.shape[1] * posterior.precision()) / 2
    by_likeness = scales.joint_variance * by_covariance * posterior.likeness
    pulls = by_likeness * posterior.likeness
    noise = 0.0 if observed.binary else (scales.noise - LEAST_NOISE) / observed.weights
    return Scales(
        (by_covariance @ own * own).sum(axis=0),
        2 * ((pulls @ joint * joint).sum(axis=0) - pulls.sum(axis=1) @ np.square(joint)),
        float(by_likeness.sum()),
        float((by_covariance.diagonal() * noise).sum()),
    )
