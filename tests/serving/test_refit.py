import copy

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from autoens import AutoEnsRegressor, InputError, load


def plan(model):
    return [
        (one.name, one.params, one.weight, one.bag_count, one.boost_rounds) for one in model.recipe_.members
    ]


def test_the_same_recipe_learns_the_new_data(regressor, houses):
    def after_a_boom(rows, seed):
        X, y = houses(rows, seed)
        by_the_sea = X["door"] > 1
        return X.assign(district=X["district"].mask(by_the_sea, "harbour")), 2 * y + 300 * by_the_sea

    regressor.save("old.autoens")
    load("old.autoens").refit(*after_a_boom(1000, 1)).save("new.autoens")
    model, (X, y) = load("new.autoens"), after_a_boom(2000, 2)
    lower, upper = model.predict_interval(X).T

    assert plan(model) == plan(regressor)
    assert model.evaluate(X, y) < regressor.evaluate(X, y) / 4
    assert model.score_ == pytest.approx(model.evaluate(X, y), rel=0.15)
    assert ((lower <= y) & (y <= upper)).mean() == pytest.approx(0.9, abs=0.04)
    assert "This is a refit" in model.report().html


def test_a_refit_keeps_the_columns_and_chooses_the_threshold_again(classifier, customers):
    model = copy.deepcopy(classifier).set_params(tracking=False, register_as=None, threshold={"recall": 0.97})
    X, y = customers(500, 1)
    model.refit(X.drop(columns="customer_id"), y)
    assert list(model.feature_names_in_) == list(X)
    assert model.threshold_ < 0.3
    assert not hasattr(model, "oof_predictions_")


def test_a_refit_that_cannot_be_done_leaves_the_model_as_it_was(regressor, houses):
    model, (X, y) = copy.deepcopy(regressor), houses(100, 1)
    with pytest.raises(InputError, match="Column 'size' is not in"):
        model.refit(X.drop(columns="size"), y)
    assert np.array_equal(model.predict(X), regressor.predict(X))


def test_a_search_with_groups_is_not_refitted_without_them(quick, houses):
    X, y = houses(200, 0)
    model = AutoEnsRegressor(**quick).fit(X, y, groups=np.arange(200) // 5)
    with pytest.raises(InputError, match="Give the new rows' groups"):
        model.refit(X, y)
    assert "groups kept together" in model.refit(X, y, groups=np.arange(200) // 4).summary_.validation


def test_a_python_learner_must_be_given_again_after_loading(quick, houses):
    X, y = houses(200, 0)
    AutoEnsRegressor(**quick | {"learners": [Ridge()]}).fit(X, y).save("model.autoens")
    model = load("model.autoens")
    with pytest.raises(InputError, match="Pass it again"):
        model.refit(X, -y)
    assert model.set_params(learners=[Ridge()]).refit(X, -y).score(X, -y) > 0.9
