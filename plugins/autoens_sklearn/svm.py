"""Support vector machines, one class against the rest, with Platt's calibration."""

import warnings
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    LinearMap,
    Params,
    Rows,
    State,
    TableInfo,
    TargetScale,
    read_settings,
)
from autoens_sklearn.scaling import Scaling, fit_scale, rescale

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROWS = 20_000
GRAM_UP_TO_ROWS = 4_000
"""Up to here the kernel is worked out once, by BLAS, and shared by every class's machine."""
CALIBRATION_FOLDS = 3
# libsvm cannot be interrupted, so a badly conditioned fit needs a limit of its own.
ITERATIONS_PER_ROW = 30
CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Settings:
    kernel: Literal["linear", "poly", "rbf"] = "rbf"
    C: float = 1.0
    gamma_scale: float = 1.0
    """The kernel's gamma, as a multiple of 1 / (the sum of the columns' variances)."""
    degree: int = 3
    epsilon: float = 0.1
    """The error that regression ignores, in standard deviations of the target."""
    scaling: Scaling = "standard"


@dataclass(frozen=True)
class Machines:
    """Several machines that share a kernel and their support vectors."""

    kernel: dict[str, Any]
    vectors: np.ndarray
    coefficients: np.ndarray
    """Vectors x machines."""
    intercepts: np.ndarray

    def margins(self, X: np.ndarray) -> np.ndarray:
        from sklearn.metrics import pairwise_kernels

        margins = np.tile(self.intercepts, (len(X), 1))
        for start in range(0, len(X) if len(self.vectors) else 0, CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            similarities = pairwise_kernels(X[rows], self.vectors, filter_params=True, **self.kernel)
            margins[rows] += similarities @ self.coefficients
        return margins


@dataclass(frozen=True)
class SupportVectors:
    scale: np.ndarray
    machines: Machines
    link: LinearMap
    """From margins to probabilities, or to the target's units."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.link.predict(self.machines.margins(rescale(X, self.scale)))

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> SupportVectors:
        return cls(state["scale"], Machines(**state["machines"]), LinearMap(**state["link"]))


def fit(params: Params, train: Rows, context: Context) -> SupportVectors:
    settings = read_settings(Settings, params)
    if train.weights is not None:  # libsvm numbers its support vectors wrongly if a weight is 0.
        train = train.take(np.flatnonzero(train.weights))
    scale = fit_scale(train.X, settings.scaling)
    train = replace(train, X=rescale(train.X, scale))
    if train.info.task == "regression":
        target = TargetScale.fit(train)
        machines = _fit_machines(settings, replace(train, y=target.forward(train.y)))
        return SupportVectors(
            scale, machines, LinearMap(np.array([[target.deviation]]), np.array([target.mean]))
        )
    machines = _fit_machines(settings, train)
    # Margins on training rows are too confident, so the link is fitted on held-out ones.
    margins = np.zeros((len(train), len(machines.intercepts)))
    parts = train.parts(CALIBRATION_FOLDS, context.seed)
    for part in np.unique(parts):
        others = np.flatnonzero(parts != part)
        inner = _fit_machines(settings, train.take(others)) if len(others) else machines
        margins[parts == part] = inner.margins(train.X[parts == part])
    link = LinearMap.fit(margins, train.y, train.weights, train.info.outputs, penalty=0.1)
    return SupportVectors(scale, machines, link)


def _fit_machines(settings: Settings, train: Rows) -> Machines:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import pairwise_kernels
    from sklearn.svm import SVC, SVR

    regression = train.info.task == "regression"
    gamma = settings.gamma_scale / (float(train.X.var(axis=0).sum()) or 1)
    # A linear kernel is a polynomial one of degree 1, and then C has one scale for every kernel.
    name, degree = ("poly", 1) if settings.kernel == "linear" else (settings.kernel, settings.degree)
    shape = {"gamma": gamma, "degree": degree, "coef0": 1.0}
    shared = shape | {"kernel": name, "C": settings.C, "max_iter": 10_000 + ITERATIONS_PER_ROW * len(train)}
    kernel, X = shape | {"metric": name}, train.X
    if len(train) <= GRAM_UP_TO_ROWS:
        shared["kernel"], X = "precomputed", pairwise_kernels(X.astype(float), filter_params=True, **kernel)
    targets = train.targets()[:, 1:] if train.info.outputs == 2 else train.targets()
    coefficients, intercepts = np.zeros(targets.shape), np.zeros(targets.shape[1])
    for output, target in enumerate(targets.T):
        if not regression and target.min() == target.max():
            intercepts[output] = 2 * target[0] - 1
            continue
        machine = SVR(epsilon=settings.epsilon, **shared) if regression else SVC(**shared)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(X, target, train.weights)
        coefficients[machine.support_, output] = machine.dual_coef_[0]
        intercepts[output] = machine.intercept_[0]
    support = coefficients.any(axis=1)
    return Machines(kernel, train.X[support], coefficients[support], intercepts)


def space(trial: Trial, info: TableInfo) -> Params:
    params = {
        "kernel": trial.suggest_categorical("kernel", ["rbf", "poly", "linear"]),
        "C": trial.suggest_float("C", 0.1, 300, log=True),
        "gamma_scale": trial.suggest_float("gamma_scale", 0.03, 10, log=True),
        "degree": trial.suggest_int("degree", 2, 3),
        "scaling": trial.suggest_categorical("scaling", ["standard", "minmax"]),
    }
    if info.task == "regression":
        params["epsilon"] = trial.suggest_float("epsilon", 0.01, 0.5, log=True)
    return params


def cost(params: Params, info: TableInfo) -> float:
    fits = 1 if info.task == "regression" else 2.3 * (1 if info.task == "binary" else info.outputs)
    columns = info.columns / (20 * fits if info.rows <= GRAM_UP_TO_ROWS else 1)
    return fits * (3e-3 + 4e-10 * info.rows**2 * (columns + 20))


def declines(info: TableInfo) -> str | None:
    return f"{info.rows:,} rows is above its limit of {MOST_ROWS:,}" if info.rows > MOST_ROWS else None


LEARNER = Learner(
    "svm",
    fit,
    space,
    openings=lambda info: [{"kernel": "rbf", "C": 3.0, "gamma_scale": 0.7, "scaling": "standard"}],
    view="onehot",
    requires=("sklearn.svm",),
    declines=declines,
    cost=cost,
    holds_rows=True,
    opt_in=True,
    load=SupportVectors.load,
)
