import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsRegressor, InputError, load


def covered(model, X, y, coverage=0.9):
    lower, upper = model.predict_interval(X, coverage).T
    return ((lower <= y) & (y <= upper)).mean()


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_the_share_asked_for(regressor, houses, coverage):
    assert covered(regressor, *houses(5000, 1), coverage) == pytest.approx(coverage, abs=0.035)


def test_intervals_widen_where_the_noise_does(regressor, houses):
    X, y = houses(5000, 1)
    small, large = X["size"] < 60, X["size"] > 170
    widths = np.ptp(regressor.predict_interval(X), axis=1)
    assert widths[large].mean() > 2 * widths[small].mean()
    for part in (small, large):
        assert covered(regressor, X[part], y[part]) == pytest.approx(0.9, abs=0.07)


def test_a_saved_model_gives_the_same_intervals(regressor, houses):
    X, _ = houses(20, 1)
    regressor.save("model.autoens")
    assert np.array_equal(load("model.autoens").predict_interval(X), regressor.predict_interval(X))
    assert regressor.predict_interval(X.head(0)).shape == (0, 2)


def test_rows_that_the_model_remembers_get_narrow_intervals(quick, houses):
    X, y = houses(600, 0)
    model = AutoEnsRegressor(**quick).fit(pd.concat([X, X[:300]]), pd.concat([y, y[:300]]))
    new = houses(3000, 1)
    remembered, unknown = (np.ptp(model.predict_interval(rows), axis=1).mean() for rows in (X, new.X))
    assert remembered < unknown / 10
    assert covered(model, *new) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(
    ("coverage", "message"), [(90, "between 0 and 1"), (0, "between 0 and 1"), (0.9999, "9,999 scored rows")]
)
def test_a_coverage_that_cannot_be_promised_is_refused(regressor, houses, coverage, message):
    with pytest.raises(InputError, match=message):
        regressor.predict_interval(houses(5, 1).X, coverage)
