import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier

from autoens import archive
from autoens.plugin import from_sklearn, pack_states, unpack_states
from autoens.registry import installed
from autoens.testing import check_learner


def learner(expression):
    return installed().resolve("learner", expression)


def wrapped(wrapper, base):
    return installed().get("wrapper", wrapper).wrap(base)


def watched(expression, **traits):
    """A learner, and the list that gets the arguments of each of its fits."""
    base, calls = learner(expression), []

    def fit(params, train, context):
        calls.append((params, train, context))
        return base.fit(params, train, context)

    return replace(base, fit=fit, **traits), calls


@pytest.mark.parametrize(
    ("params", "rows", "repeats"),
    [
        ({}, 300, True),
        ({"bag_sampling": "subset", "bag_size": 33}, 33, False),
        ({"bag_sampling": "subset", "bag_size": 0.1}, 30, False),
        ({"bag_sampling": "all"}, 300, False),
    ],
)
def test_a_bag_samples_as_asked(fit, wave, params, rows, repeats):
    base, calls = watched("decision_tree")
    fit(wrapped("bag", base), wave[0], params, stages=3)
    assert [(len(train), len(set(train.y)) < rows) for _, train, _ in calls] == [(rows, repeats)] * 3
    assert len({context.seed for _, _, context in calls}) == 3


def test_a_bag_keeps_groups_whole(fit, wave):
    base, calls = watched("decision_tree")
    fit(
        wrapped("bag", base),
        replace(wave[0], groups=np.arange(300) // 10),
        {"bag_sampling": "subset"},
        stages=2,
    )
    assert all(set(np.bincount(train.groups)) == {0, 10} for _, train, _ in calls)


def test_a_bag_is_the_mean_of_its_members_and_beats_the_average_one(fit, wave, error):
    train, test = wave
    bag = fit("bag(decision_tree, bag_count=20)", train)
    members = bag.member_predictions(test.X)
    np.testing.assert_allclose(bag.predict(test.X), members.mean(axis=0))
    assert error(bag, test) < 0.7 * np.square(members[..., 0] - test.y).mean()


def test_a_voting_bag_gives_shares_of_votes(fit, ring):
    train, test = ring
    bag = fit("bag(decision_tree(max_depth=2), bag_count=5, bag_combine='vote')", train)
    np.testing.assert_allclose(
        bag.predict(test.X)[:, 1], bag.member_predictions(test.X).argmax(axis=2).mean(axis=0)
    )


def test_a_staged_member_stops_on_rows_outside_its_bag(fit, wave):
    base, calls = watched("boosted_stumps")
    fit(wrapped("bag", base), wave[0], stages=1, valid=wave[1])
    [(_, train, context)] = calls
    assert set(context.valid.y) == set(wave[0].y) - set(train.y)


def test_a_bag_of_many_trees_is_saved_in_few_files(fit, wave):
    bag = fit("bag(decision_tree(max_depth=2), bag_count=100)", wave[0])
    assert len(zipfile.ZipFile(io.BytesIO(archive.pack(bag.save()))).namelist()) < 12


def test_unlike_states_survive_packing():
    states = [{"a": np.ones((2, 0)), "b": None, "c": {}}, {"a": np.ones((1, 3)), "b": np.arange(2), "c": {}}]
    np.testing.assert_equal(unpack_states(archive.unpack(archive.pack(pack_states(states)))), states)


def test_reweighting_is_adaboost(fit, ring):
    train, test = ring
    reference = AdaBoostClassifier(n_estimators=10, random_state=0).fit(train.X, train.y)
    model = fit("boost(decision_tree(max_depth=1), boost_rounds=10, boost_rate=1.0)", train)
    np.testing.assert_allclose(model.steps, reference.estimator_weights_, atol=0.02)
    assert np.mean(model.predict(test.X).argmax(axis=1) == reference.predict(test.X)) > 0.98


@pytest.mark.parametrize(("method", "depth"), [("reweight", 3), ("residuals", 2)])
def test_boosting_improves_a_weak_learner(fit, ring, wave, error, method, depth):
    for train, test in (ring, wave):
        model = fit(
            "boost(decision_tree, boost_rounds=25)", train, {"boost_method": method, "max_depth": depth}
        )
        assert error(model, test) < 0.8 * error(model.prefix(1), test)


def test_a_perfect_member_does_not_end_a_boost_early(fit, ring):
    model = fit("boost(decision_tree, boost_rounds=4)", ring[0])
    assert model.stages == 4
    assert np.isfinite(model.predict(ring[1].X)).all()


def test_a_base_without_weights_gets_rows_drawn_by_them(fit, ring):
    base, calls = watched("decision_tree(max_depth=1)", weights=False)
    fit(wrapped("boost", base), ring[0], {"boost_rate": 1.0}, stages=3)
    _, last, _ = calls[-1]
    assert last.weights is None
    assert len(np.unique(last.X, axis=0)) < len(last)


def test_a_classifier_cannot_fit_residuals(fit, ring):
    with pytest.raises(ValueError, match="Use boost_method='reweight'"):
        fit("boost(naive_bayes, boost_method='residuals')", ring[0])


def test_nested_wrappers_each_take_their_own_counts(fit, ring):
    nested = learner("bag(boost(decision_tree(max_depth=1)), bag_count=2, boost_rounds=3)")
    assert nested.fixed == {"max_depth": 1, "bag_count": 2, "boost_rounds": 3}
    boosts = fit(nested, ring[0]).members
    assert [[len(tree.columns) for tree in boost.members] for boost in boosts] == [[3, 3, 3]] * 2


def test_a_boost_of_a_booster_keeps_the_two_counts_apart(fit, wave):
    model = fit("boost(boosted_stumps(boost_rounds=4), boost_rounds=2)", wave[0])
    assert [member.stages for member in model.members] == [4, 4]


def test_selection_finds_the_columns_that_matter(fit, ring, error):
    train, test = ring
    selected = fit("select(knn, select_count=2)", train)
    assert selected.columns.tolist() == [1, 4]
    assert error(selected, test) < error(fit("knn", train), test) / 2


@pytest.mark.parametrize("wrapper", ["bag", "boost", "select"])
def test_a_strangers_learner_can_be_wrapped(wrapper):
    base = from_sklearn("lda", classifier=LinearDiscriminantAnalysis)
    check_learner(wrapped(wrapper, replace(base, tasks=("multiclass",))), allow_pickle=True, trials=1)
