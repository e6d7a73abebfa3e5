from sklearn.datasets import load_wine

from autoens import AutoEnsClassifier
from autoens.testing import check_combiner, check_learner


def test_the_learner_keeps_the_contract():
    check_learner("nearest_centroid")


def test_the_combiner_keeps_the_contract():
    check_combiner("trimmed_mean")


def test_a_search_tunes_the_learner_and_uses_the_combiner():
    X, y = load_wine(return_X_y=True)
    model = AutoEnsClassifier(
        learners=["nearest_centroid"],
        combiners=["trimmed_mean"],
        max_trials=5,
        time_budget=None,
        n_jobs=0,
        tracking=False,
        random_state=0,
    ).fit(X, y)
    assert model.leaderboard_["score"].nunique() > 1
    assert model.score(X, y) > 0.9
