from dataclasses import dataclass

import numpy as np
import pytest

from autoens.plugin import Learner
from autoens.search import growth, members, recipes, refits, shortlists
from autoens.search.contenders import FEWEST_FIRST, MOST_FIRST
from autoens.search.verdicts import Verdict, choose

LEARNERS = {"learners": ["lightgbm", "linear", "decision_tree"], "max_trials": 12}


@pytest.fixture(scope="module")
def searched(search):
    return search(**LEARNERS)


def test_every_part_of_a_recipe_is_searched(searched):
    tried = searched.leaderboard_.query("learner == 'recipe'")["params"].tolist()

    def values_for_one_member(part):
        pairs = {pair for one in tried for pair in zip(one["members"], one[part], strict=True)}
        return np.bincount([member for member, _ in pairs]).max()

    assert len({tuple(one["members"]) for one in tried}) > 3
    assert values_for_one_member("bag_counts") > 1
    assert values_for_one_member("boost_rounds") > 1
    assert {one["combiner"] for one in tried} == {"best", "mean", "greedy", "weighted", "logit"}
    assert any(len(set(one.get("weights", ()))) > 1 for one in tried)


def test_the_saved_model_is_the_recipe(searched, curve):
    ensemble = searched.ensemble_
    weights = ensemble.blend.weights[ensemble.slots]
    members = [ensemble.members[at] for at in np.argsort(-weights, kind="stable")]
    assert sorted(weights, reverse=True) == [planned.weight for planned in searched.recipe_.members]
    for planned, member in zip(searched.recipe_.members, members, strict=True):
        assert member.learner.name == planned.learner
        assert len(member.models) == planned.replicas * (1 if member.learner.refit else 3 + 1)
        if planned.learner == "lightgbm":
            fold_models = member.models[: 3 * planned.replicas]
            assert max(model.stages for model in fold_models) == planned.boost_rounds


@pytest.mark.parametrize("part", ["use", "replicas", "stage", "weight"])
def test_each_part_changes_the_predictions(search, curve, monkeypatch, part):
    def predictions(changed):
        def winner(study):
            import optuna

            params = study.openings[0]
            params |= {name.replace("use", "weight"): 0.5 for name in params if name.endswith(".use")}
            names = [name for name, value in params.items() if name.endswith(part)]
            name = max(names, key=params.get)
            if changed:
                params[name] = {"use": False, "replicas": 1, "stage": 0, "weight": 1.0}[part]
            return study.designs.suggest(optuna.trial.FixedTrial(params))

        monkeypatch.setattr(recipes.RecipeStudy, "winner", winner)
        model = search(learners=["lightgbm", "linear"], max_trials=3, combiners=["weighted"])
        return model.predict(curve[0])

    assert not np.allclose(predictions(changed=False), predictions(changed=True))


def test_the_ensemble_beats_the_baseline_and_keeps_up_with_its_best_member(searched):
    summary = searched.summary_
    assert summary.score < 0.3 * summary.baseline_score
    assert summary.score < 1.03 * summary.trial(summary.best_single).score


@dataclass
class Guess:
    """Knows the table's formula, apart from an error of its own."""

    step: int
    error: float

    def predict(self, X):
        own_error = self.error * np.sin(1000 * (self.step + 1) * X[:, 3:4])
        return 2 * X[:, :1] - X[:, 1:2] + np.sign(X[:, 2:3]) + own_error


@pytest.mark.parametrize(("early_error", "later_ones_join"), [(0.05, False), (1.0, True)])
def test_later_trials_join_only_if_they_are_more_than_lucky(search, early_error, later_ones_join):
    def fit(params, train, context):
        return Guess(params["step"], early_error if params["step"] < MOST_FIRST else 0.05)

    steps = [{"step": step} for step in range(60)]
    guess = Learner("guess", fit, openings=lambda info: steps, view="native")
    model = search(learners=[guess], max_trials=len(steps), combiners=["greedy"])
    guesses = [member.params["step"] for member in model.recipe_.members if member.learner == "guess"]
    assert (max(guesses) >= MOST_FIRST) == later_ones_join


def test_on_few_rows_every_opening_runs_before_tuning_and_is_offered(search, monkeypatch):
    monkeypatch.setattr(shortlists, "SHORTEST", shortlists.LONGEST)

    def fit(params, train, context):
        return Guess(params["step"] if params["step"] < MOST_FIRST else 0, 0.05)

    def space(trial, info):
        return {"step": trial.suggest_int("step", 100, 999)}

    def openings(info):
        return [{"step": step} for step in range(1, FEWEST_FIRST + 3)]

    eager = Learner("eager", fit, space, lambda info: [{"step": 0}], view="native")
    steady = Learner("steady", fit, openings=openings, view="native")
    trials = search(learners=[eager, steady], max_trials=40, combiners=["mean"]).summary_.trials
    steps = {trial.number: trial.params["step"] for trial in trials if trial.learner != "recipe"}
    assert {steps[number] for number in range(FEWEST_FIRST + 3)} == set(range(FEWEST_FIRST + 3))
    first_recipe = next(trial for trial in trials if trial.learner == "recipe")
    assert FEWEST_FIRST <= max(steps[number] for number in first_recipe.params["members"]) < MOST_FIRST


@pytest.mark.parametrize(("few_rows", "learners", "listed"), [(True, 7, 7), (True, 2, 6), (False, 7, 12)])
def test_on_few_rows_second_trials_only_make_up_the_shortlist(
    search, monkeypatch, few_rows, learners, listed
):
    def guesser(number):
        steps = [{"step": 4 * number + step} for step in range(21 // learners)]
        return Learner(f"guess{number}", fit, openings=lambda info: steps, view="native")

    def fit(params, train, context):
        return Guess(params["step"], 0.3)

    if not few_rows:
        monkeypatch.setattr(shortlists, "FEW_ROWS", 0)
    summary = search(learners=list(map(guesser, range(learners))), max_trials=21, combiners=["mean"]).summary_
    first_recipe = next(trial for trial in summary.trials if trial.learner == "recipe")
    names = [summary.trial(number).learner for number in first_recipe.params["members"]]
    assert len(names) == listed
    assert not few_rows or len(set(names)) == learners


@pytest.mark.parametrize(("has_spares", "replicas"), [(True, 3), (False, growth.MOST_REPLICAS)])
def test_few_replicas_are_scored_where_spare_refits_can_follow(search, monkeypatch, has_spares, replicas):
    monkeypatch.setattr(refits, "FEW_ROWS", 0)
    limit = None if has_spares else 60_000
    monkeypatch.setattr(members, "TRIALS_PER_REPLICA", 0.1)
    model = search(learners=["mlp(epochs=3)"], max_trials=1, time_budget=600, max_latency_ms=limit)
    assert max(point.count for point in model.summary_.curves if point.axis == "bag_count") == replicas


@pytest.mark.parametrize(("room", "models"), [(10_000_000, 3), (1, 1)])
def test_fold_models_stand_in_for_a_missed_refit_as_far_as_there_is_room(search, monkeypatch, room, models):
    monkeypatch.setattr(refits, "STAND_IN_BYTES", room)
    monkeypatch.setattr(refits.Refits, "_first_in_time", lambda *arguments: None)
    model = search(learners=["extra_trees(trees=4)"], max_trials=1, time_budget=600)
    (planned,), (member,) = model.recipe_.members, model.ensemble_.members
    assert not planned.refit
    assert len(member.models) == planned.replicas * models


def test_spare_time_buys_more_refits_and_the_recipe_counts_them(search, monkeypatch):
    monkeypatch.setattr(refits, "SPARE_BATCH_SECONDS", 1.0)
    monkeypatch.setattr(refits, "FEW_ROWS", 0)
    model = search(learners=["extra_trees(trees=4)"], max_trials=1, time_budget=600)
    (planned,), (member,) = model.recipe_.members, model.ensemble_.members
    assert planned.replicas == planned.bag_count == len(member.models) == refits.MOST_REFITS
    assert len({forest.splits.thresholds.tobytes() for forest in member.models}) == refits.MOST_REFITS


def test_a_slow_member_of_a_small_table_gets_spare_refits_and_its_folds_keep_half(search, monkeypatch):
    monkeypatch.setattr(refits, "SPARE_BATCH_SECONDS", 0.0)
    monkeypatch.setattr(growth, "MOST_REPLICAS", 1)
    model = search(learners=["mlp(epochs=3)"], max_trials=1, time_budget=600)
    (member,) = model.ensemble_.members
    assert member.shares == pytest.approx([1 / 6] * 3 + [0.5 / refits.MOST_REFITS] * refits.MOST_REFITS)


def verdict(block_errors, cost=1.0, losses=None):
    error = float(np.mean(block_errors))
    return Verdict(None, error, np.array(block_errors), np.array(losses or block_errors), cost)


def test_a_gain_within_noise_does_not_replace_the_first_recipe():
    first, lucky = verdict([1.0, 1.0, 1.0, 1.0]), verdict([0.7, 1.2, 0.8, 1.2])
    assert lucky.error < first.error
    assert choose([first, lucky]) is first


def test_a_steady_gain_replaces_the_first_recipe():
    first, better = verdict([1.0, 2.0, 3.0, 4.0]), verdict([0.95, 1.96, 2.94, 3.95])
    assert choose([first, better]) is better


def test_a_gain_in_the_metric_alone_does_not_replace_the_first_recipe():
    first, bumpy = verdict([1.0, 2.0, 3.0]), verdict([0.9, 1.9, 2.9], losses=[1.3, 1.6, 3.0])
    assert choose([first, bumpy]) is first


def test_a_cheap_recipe_that_ties_only_on_average_does_not_win():
    first, erratic = verdict([1.0, 2.0], cost=5), verdict([1.2, 1.8], cost=1)
    assert choose([first, erratic]) is first


def test_the_cheapest_of_near_ties_wins():
    first, cheap = verdict([1.0, 2.0], cost=5), verdict([1.0, 2.0001], cost=1)
    assert choose([first, cheap]) is cheap
