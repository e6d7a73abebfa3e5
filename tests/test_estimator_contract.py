"""The estimators behave as scikit-learn expects, and a seed fixes the model."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.utils.estimator_checks import parametrize_with_checks

from autoens import AutoEnsClassifier, AutoEnsRegressor

SMALLEST = {"learners": ["linear"], "combiners": ["mean"], "max_trials": 1, "cv": 2, "n_jobs": 0}
STEADY = {"time_budget": None, "tracking": False, "random_state": 0}
OTHER_FOLDS = "Repeating a row in place of weighting it changes the folds, and so the search."
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": OTHER_FOLDS,
    "check_sample_weight_equivalence_on_sparse_data": OTHER_FOLDS,
}


@pytest.mark.filterwarnings("ignore:Column .* gives the target away")
@parametrize_with_checks(
    [AutoEnsClassifier(**SMALLEST, **STEADY), AutoEnsRegressor(**SMALLEST, **STEADY)],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
    xfail_strict=True,
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_a_seed_and_a_count_of_trials_fix_the_model_with_one_worker_or_two():
    X, y = (part[:150] for part in load_diabetes(return_X_y=True))
    learners = ["lightgbm", "linear", "extra_trees(trees=20)", "decision_tree"]
    one, two = (
        AutoEnsRegressor(learners=learners, max_trials=14, cv=3, n_jobs=workers, **STEADY).fit(X, y)
        for workers in (1, 2)
    )
    assert_array_equal(one.predict(X), two.predict(X))
    pd.testing.assert_frame_equal(*(model.leaderboard_.drop(columns="seconds") for model in (one, two)))
