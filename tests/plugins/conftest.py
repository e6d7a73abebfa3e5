import numpy as np
import pytest

from autoens.plugin import Context, Rows, TableInfo
from autoens.registry import installed


@pytest.fixture(scope="session")
def rows_of():
    """Rows of numbers. Float targets are regression, and integers are classes."""

    def build(X, y, **sides):
        X, y = np.asarray(X, np.float32), np.asarray(y)
        if y.dtype.kind == "f":
            return Rows(X, y, TableInfo("regression", len(y), (0,) * X.shape[1], 1), **sides)
        classes = int(y.max()) + 1
        task = "binary" if classes == 2 else "multiclass"
        return Rows(X, y, TableInfo(task, len(y), (0,) * X.shape[1], classes, loss="log"), **sides)

    return build


@pytest.fixture(scope="session")
def fit():
    """Fit a learner, or an expression that names one, once."""

    def run(learner, train, params=(), **context):
        learner = installed().resolve("learner", learner) if isinstance(learner, str) else learner
        return learner.fit(dict(params) | dict(learner.fixed), train, Context(**context))

    return run


@pytest.fixture(scope="session")
def ring(rows_of):
    """Training and test rows in which class 1 lies outside a circle. Four columns are noise."""
    X = np.random.default_rng(0).normal(size=(800, 6))
    y = (np.hypot(X[:, 1], X[:, 4]) > 1.2).astype(int)
    return rows_of(X[:400], y[:400]), rows_of(X[400:], y[400:])


@pytest.fixture(scope="session")
def wave(rows_of):
    """Training and test rows of a noisy curve."""
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (600, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] / 2 + random.normal(0, 0.4, 600)
    return rows_of(X[:300], y[:300]), rows_of(X[300:], y[300:])


@pytest.fixture(scope="session")
def error():
    """The share of wrong classes, or the mean squared error."""

    def measure(model, rows):
        predicted = model.predict(rows.X)
        if rows.info.task == "regression":
            return np.mean(np.square(predicted[:, 0] - rows.y))
        return np.mean(predicted.argmax(axis=1) != rows.y)

    return measure
