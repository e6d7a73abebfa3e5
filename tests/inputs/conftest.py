"""These tests take tables as people have them all the way through fit and predict."""

import io
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsClassifier, AutoEnsRegressor
from autoens.plugin import Learner, Rows


@pytest.fixture(scope="session")
def classifier(quick_settings):
    return lambda **settings: AutoEnsClassifier(**quick_settings | settings)


@pytest.fixture(scope="session")
def regressor(quick_settings):
    return lambda **settings: AutoEnsRegressor(**quick_settings | settings)


@pytest.fixture(scope="session")
def predict_file(run_command):
    """What `autoens predict` prints, as a frame of text."""

    def predict(arguments):
        printed = run_command(f"predict {arguments}").stdout
        return pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False)

    return predict


@dataclass(frozen=True)
class Constant:
    outputs: np.ndarray

    def predict(self, X):
        return np.tile(self.outputs, (len(X), 1))

    def save(self):
        return {"outputs": self.outputs}


@dataclass
class Witness:
    """A learner that predicts the mean target, and keeps the rows that each of its fits is given."""

    fits: list[tuple[Rows, Rows | None]] = field(default_factory=list)

    def learner(self, **traits):
        def fit(params, train, context):
            self.fits.append((train, context.valid))
            return Constant(np.average(train.targets(), axis=0, weights=train.weights).astype(float))

        def load(state):
            return Constant(**state)

        return Learner("witness", fit, view="native", load=load, **traits)

    def splits(self):
        """The first column of the training and validation rows, for each fit that has both."""
        return [(train.X[:, 0], valid.X[:, 0]) for train, valid in self.fits if valid is not None]


@pytest.fixture
def witness():
    return Witness()
