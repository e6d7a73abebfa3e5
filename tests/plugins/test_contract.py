"""Every installed plugin keeps the contract."""

import pytest

from autoens.registry import installed, missing_requirement
from autoens.testing import check_combiner, check_learner, check_metric

WRAPPED = [
    "bag(decision_tree)",
    "bag(knn, bag_sampling='subset', bag_size=90, bag_count=5)",
    "bag(boost(decision_tree(max_depth=2), boost_rounds=2), bag_count=3)",
    "boost(decision_tree(max_depth=2), boost_method='reweight')",
    "boost(decision_tree(max_depth=2), boost_method='residuals')",
    "select(naive_bayes)",
]


def names(kind):
    return [record.name for record in installed().all(kind)]


def test_every_plugin_loads():
    assert installed().broken == {}


@pytest.mark.parametrize("name", names("learner") + WRAPPED)
def test_learner(name):
    learner = installed().resolve("learner", name)
    if reason := missing_requirement(learner):
        pytest.skip(reason)
    check_learner(learner, trials=1)


@pytest.mark.parametrize("name", names("combiner"))
def test_combiner(name):
    check_combiner(name)


@pytest.mark.parametrize("name", names("metric"))
def test_metric(name):
    check_metric(name)
