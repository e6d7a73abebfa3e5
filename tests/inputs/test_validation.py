from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from autoens import InputError, load
from autoens.plugin import Combiner, LinearBlend
from autoens.registry import installed

RANDOM = np.random.default_rng(0)
GROUPS = RANDOM.permutation(np.repeat(np.arange(40), 4))
NOISE = RANDOM.normal(size=160)


@pytest.mark.parametrize("learner", ["lightgbm(encodings='crosses')", "select(linear, select_count=10)"])
def test_random_labels_score_at_chance(classifier, learner):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(400, 150))).add_prefix("noise ")
    table[["shop", "item"]] = np.char.add("code", random.integers(0, 150, (400, 2)).astype(str))
    model = classifier(learners=[learner], max_trials=1, metric="roc_auc")
    assert model.fit(table, random.integers(0, 2, 400)).score_ == pytest.approx(0.5, abs=0.08)


def test_labels_that_only_a_group_gives_away_score_at_chance(classifier):
    random = np.random.default_rng(2)
    groups = np.repeat(np.arange(1000), 3)
    X = random.normal(size=(1000, 4))[groups] + random.normal(0, 0.01, (3000, 4))
    y = random.integers(0, 2, 1000)[groups]
    model = classifier(learners=["knn", "extra_trees(trees=20)"], metric="roc_auc")
    assert model.fit(X, y).score_ > 0.8
    assert model.fit(X, y, groups=groups).score_ == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("cv", [3, "holdout", GroupKFold(2)])
def test_no_fold_parts_a_group(regressor, witness, cv):
    regressor(learners=[witness.learner()], cv=cv).fit(np.c_[GROUPS, NOISE], NOISE[::-1], groups=GROUPS)
    assert witness.splits()
    assert all(set(train).isdisjoint(valid) for train, valid in witness.splits())


def test_a_splitter_that_parts_a_group_is_refused(regressor):
    with pytest.raises(InputError, match="both sides of a split"):
        regressor(cv=KFold(3)).fit(NOISE[:, None], NOISE[::-1], groups=GROUPS)


def test_bootstraps_and_the_splits_inside_a_learner_keep_groups_whole(regressor, witness):
    bag = installed().get("wrapper", "bag").wrap(witness.learner())
    regressor(learners=[replace(bag, fixed={"bag_count": 3})], max_trials=1).fit(
        np.c_[GROUPS, NOISE], NOISE[::-1], groups=GROUPS
    )
    assert len(witness.fits) >= 9
    for train, _ in witness.fits:
        group = train.X[:, 0]
        assert len(set(train.X[:, 1])) == 4 * len(set(group))
        # Early stopping holds rows out, and target encoding cross-fits on parts.
        kept, held = train.hold_out(seed=0)
        assert set(kept.X[:, 0]).isdisjoint(held.X[:, 0])
        assert len(set(zip(group, train.parts(10, seed=0), strict=True))) == len(set(group))


@pytest.fixture
def blend_witness():
    """A combiner that takes the mean, and the targets and weights of each of its fits."""
    fits = []

    def fit(params, oof, y, weights, loss):
        fits.append((y, weights))
        return LinearBlend(np.full(len(oof), 1 / len(oof)))

    return Combiner("witness", fit, load=LinearBlend.load), fits


def test_the_recipe_is_validated_on_whole_groups(regressor, blend_witness):
    combiner, fits = blend_witness
    regressor(combiners=[combiner]).fit(NOISE[:, None], GROUPS, groups=GROUPS)
    assert min(len(y) for y, _ in fits) < 160
    assert all(len(y) == 4 * len(set(y)) for y, _ in fits)


@pytest.mark.parametrize(
    ("cv", "times", "stated"),
    [
        (3, GROUPS, True),
        ("holdout", GROUPS, True),
        ("time", np.arange(160), False),
        (TimeSeriesSplit(3), np.arange(160), False),
    ],
)
def test_no_model_sees_a_row_later_than_one_that_scores_it(regressor, witness, cv, times, stated):
    model = regressor(learners=[witness.learner()], cv=cv)
    model.fit(np.c_[times, NOISE], NOISE[::-1], times=times if stated else None)
    assert witness.splits()
    assert all(train.max() < valid.min() for train, valid in witness.splits())
    assert max(len(train) for train, _ in witness.fits) == 160, "The final model must see the latest rows."


def test_the_recipe_is_validated_forward_in_time(regressor, blend_witness):
    combiner, fits = blend_witness
    model = regressor(combiners=[combiner]).fit(NOISE[:, None], GROUPS, times=GROUPS)
    scored = np.sort(GROUPS[model.oof_rows_])
    assert min(len(y) for y, _ in fits) < len(scored)
    for y, _ in fits:
        assert_array_equal(np.sort(y), scored[: len(y)])


@pytest.mark.parametrize("learner", ["linear", "lightgbm", "knn(k=15)"])
def test_weights_steer_the_fit_and_the_score(regressor, learner):
    heavy = np.arange(160) % 2 == 0
    y, weights = 10.0 * heavy + NOISE[::-1], np.where(heavy, 99, 1)
    model = regressor(learners=[learner], max_trials=1).fit(NOISE[:, None], y, sample_weight=weights)
    assert model.predict(NOISE[:, None]).mean() == pytest.approx(10, abs=0.6)
    rows = model.oof_rows_
    error = mean_squared_error(y[rows], model.oof_predictions_[0], sample_weight=weights[rows])
    assert model.leaderboard_.set_index("trial")["score"][0] == pytest.approx(error**0.5)
    assert model.score_ == pytest.approx(error**0.5, rel=0.1)


def test_weights_reach_the_blend(regressor, blend_witness):
    combiner, fits = blend_witness
    weights = 1.0 + GROUPS
    regressor(combiners=[combiner]).fit(NOISE[:, None], weights, sample_weight=weights)
    assert fits
    for y, given in fits:
        assert_allclose(given / given.mean(), y / y.mean())


def test_a_lambda_metric_is_used_and_is_not_needed_to_predict(regressor):
    X, y = NOISE[:, None], NOISE + NOISE[::-1]
    model = regressor(metric=lambda truth, predicted: 100 * np.abs(truth - predicted).mean()).fit(X, y)
    assert model.score_ == pytest.approx(100 * model.evaluate(X, y, metric="mae"), rel=0.2)
    model.save("model.autoens")
    assert_array_equal(load("model.autoens").predict(X), model.predict(X))


def test_a_metric_may_be_annotated_with_names_that_only_a_type_checker_imports(regressor):
    def percent_off(truth: ArrayLike, predicted: ArrayLike) -> float:  # noqa: F821
        return 100 * np.abs(truth - predicted).mean()

    X, y = NOISE[:, None], NOISE + NOISE[::-1]
    model = regressor(metric=percent_off).fit(X, y)
    assert model.score_ == pytest.approx(100 * model.evaluate(X, y, metric="mae"), rel=0.2)


def test_a_faulty_metric_is_found_before_the_search(regressor, witness):
    model = regressor(metric=lambda truth, predicted: predicted[:, 3], learners=[witness.learner()])
    with pytest.raises(InputError, match="too many indices"):
        model.fit(NOISE[:, None], NOISE[::-1])
    assert not witness.fits


def test_repeated_rows_earn_a_memorising_model_no_score_but_are_remembered(regressor):
    X, y = np.tile(NOISE[:, None], (2, 1)), np.tile(NOISE[::-1], 2)
    model = regressor(learners=["knn(k=1)", "linear"]).fit(X, y)
    assert model.score_ > 0.9 * y.std()
    assert_allclose(model.predict(X), y, atol=0.02)
