"""Learns the scales on a sample, then conditions the process on all the rows that it keeps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autoens.plugin import Context, Params, Rows, State, TargetScale, fields_of, read_settings, softmax
from autoens_gaussian.basis import Basis
from autoens_gaussian.evidence import learn_scales
from autoens_gaussian.posterior import INTERCEPT_VARIANCE, Observed, Posterior, likeness
from autoens_kernel.link import fit_link, linked
from autoens_kernel.solving import blocks, squared_lengths

MOST_ROWS = 4_000
"""Time grows with the cube of the rows, so a larger table is sampled."""
MOST_RAMPS = 1_000
NEWTON_STEPS = 6


@dataclass(frozen=True)
class Settings:
    ramps: int = 12
    """For each number."""
    spread: float = 1.3
    """How far the logarithm of one column's scale is expected to lie from the others'."""
    steps: int = 14
    sample_rows: int = 700
    """The scales are learned on this many."""
    log_target: bool = False

    def ramps_for(self, columns: int) -> int:
        return min(self.ramps, MOST_RAMPS // max(1, columns))


@dataclass(frozen=True)
class ProcessModel:
    basis: Basis
    slopes: np.ndarray
    """Features x outputs."""
    intercepts: np.ndarray
    rows: np.ndarray
    """As they were given, which is far smaller than their features."""
    stretch: np.ndarray
    coefficients: np.ndarray
    """Rows x outputs."""
    target: TargetScale
    link: np.ndarray | None
    binary: bool

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        points = self.basis.transform(self.rows) * self.stretch
        return np.asfortranarray(points), squared_lengths(points)

    def predict(self, X: np.ndarray) -> np.ndarray:
        values = np.concatenate([self._values(X[block]) for block in blocks(len(X), len(self.rows))])
        if self.binary:
            return softmax(values * [0, 1])
        return self.target.inverse(values) if self.link is None else linked(self.link, values)

    def _values(self, X: np.ndarray) -> np.ndarray:
        features = self.basis.transform(X)
        joint = likeness(features * self.stretch, *self._known).dot(self.coefficients)
        return features.dot(self.slopes) + joint + self.intercepts

    def save(self) -> State:
        return fields_of(self) | {"basis": self.basis.save(), "target": self.target.save()}

    @classmethod
    def load(cls, state: State) -> ProcessModel:
        return cls(**state | {"basis": Basis.load(state["basis"]), "target": TargetScale(**state["target"])})


def fit(params: Params, train: Rows, context: Context) -> ProcessModel:
    settings = read_settings(Settings, params)
    target = TargetScale.fit(train, log=settings.log_target)
    train = target.apply(train).at_most(MOST_ROWS, context.seed)
    sample = train.at_most(settings.sample_rows, context.seed)
    basis = Basis.fit(train, settings.ramps_for(train.info.columns))
    features = basis.transform(sample.X).astype(np.float32)
    scales = learn_scales(basis, features, Observed.of(sample), settings.spread, settings.steps, context)

    features, observed = basis.transform(train.X), Observed.of(train)
    start = np.zeros(observed.targets.shape)
    posterior = Posterior(features.astype(np.float32), scales, observed, start, NEWTON_STEPS)
    coefficients = observed.deviation * posterior.coefficients.astype(np.float64)
    link = None
    if train.info.task == "multiclass":
        left_out = train.targets() - coefficients / posterior.precision().diagonal()[:, None]
        link = fit_link(left_out, train.y, observed.weights)
    return ProcessModel(
        basis,
        scales.own[:, None] * (features.T @ coefficients),
        observed.means + INTERCEPT_VARIANCE * coefficients.sum(axis=0),
        train.X,
        np.sqrt(scales.joint),
        scales.joint_variance * coefficients,
        target,
        link,
        observed.binary,
    )
