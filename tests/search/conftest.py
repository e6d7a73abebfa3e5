import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsRegressor


@pytest.fixture(scope="session")
def curve():
    """A noisy table with a linear part and a bent part, so that unlike learners help each other."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-2, 2, (400, 5)), columns=list("abcde"))
    return X, 2 * X["a"] - X["b"] + np.sign(X["c"]) + random.normal(0, 0.5, len(X))


@pytest.fixture(scope="session")
def search(curve):
    """Run a repeatable search in this process."""

    def run(**settings):
        defaults = {"time_budget": None, "n_jobs": 0, "tracking": False, "verbose": 0, "random_state": 0}
        return AutoEnsRegressor(**defaults | {"cv": 3} | settings).fit(*curve)

    return run
