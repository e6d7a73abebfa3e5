import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from autoens.data.problem import Problem, Sample
from autoens.data.target import Target
from autoens.plugin import Learner, TableInfo
from autoens.registry import installed
from autoens.search.thrift import affordable_folds
from autoens.search.tuner import Tuner


class Line:
    def __init__(self, slope):
        self.slope = slope

    def predict(self, X):
        return self.slope * X[:, :1]


LINE = Learner(
    "line",
    lambda params, train, context: Line(params.get("slope", -4.0)),
    lambda trial, info: {"slope": trial.suggest_float("slope", -5, 5)},
    view="native",
)


@pytest.fixture(scope="module")
def tuned(search):
    return search(learners=[LINE], max_trials=30, cv=5, combiners=["best"])


def test_optuna_finds_what_the_opening_misses(tuned):
    assert tuned.recipe_.members[0].params["slope"] == pytest.approx(2, abs=0.3)
    assert len(tuned.studies_["line"].trials) >= 25


def test_poor_trials_are_pruned_after_their_first_folds(tuned):
    pruned = tuned.leaderboard_.query("status == 'pruned'")
    assert len(pruned) > 5
    assert pruned["fold_scores"].map(len).max() < 5


def test_max_trials_counts_learner_trials(tuned):
    assert (tuned.leaderboard_["learner"] != "recipe").sum() == 30


def test_tuning_builds_on_a_good_opening_in_a_large_space(search):
    """The opening has eleven of twelve switches right, and each wrong one spoils the slope."""
    switches = [f"switch{index}" for index in range(12)]
    learner = Learner(
        "switches",
        lambda params, train, context: Line(2 + sum(params.values())),
        lambda trial, info: {name: trial.suggest_categorical(name, [0, 1, 2, 3]) for name in switches},
        lambda info: [dict.fromkeys(switches, 0) | {"switch0": 3}],
        view="native",
    )
    trials = search(learners=[learner], max_trials=20, combiners=["best"]).studies_["switches"].trials
    # The first round of three is planned before any trial has ended.
    right = [list(trial.params.values()).count(0) for trial in trials[3:]]
    assert len(right) > 10
    assert min(right) >= 5


def test_each_choice_is_switched_once_so_the_one_that_matters_is_found(search):
    choices = [f"choice{index}" for index in range(8)]

    def space(trial, info):
        switches = {name: trial.suggest_categorical(name, [0, 1]) for name in choices}
        return switches | {"slope": trial.suggest_float("slope", -50, 50)}

    def fit(params, train, context):
        return Line(params["slope"] * params["choice6"] + sum(params[name] for name in choices[:6]) * 9)

    opening = dict.fromkeys(choices, 0) | {"slope": 2.0}
    learner = Learner("choices", fit, space, lambda info: [opening], view="native")
    best = search(learners=[learner], max_trials=14, combiners=["best"]).recipe_.members[0].params
    assert (best["slope"], best["choice6"]) == (2.0, 1)


@pytest.mark.parametrize(("heat_rows", "status"), [(100, "pruned"), (500, "complete")])
def test_a_poor_opening_is_pruned_only_if_one_fold_is_long_enough(search, monkeypatch, heat_rows, status):
    monkeypatch.setattr("autoens.search.racing.HEAT_ROWS", heat_rows)
    slopes = [2.0, 2.1, 2.2, -40.0]
    learner = replace(LINE, space=None, openings=lambda info: [{"slope": slope} for slope in slopes])
    trials = search(learners=[learner], max_trials=8, combiners=["best"]).summary_.trials
    assert [trial.status for trial in trials if trial.params.get("slope") == -40] == [status]


def test_a_small_space_is_tried_to_its_end(search):
    learner = Learner(
        "grid",
        lambda params, train, context: Line(sum(params.values())),
        lambda trial, info: {name: trial.suggest_categorical(name, [0, 1]) for name in "ab"},
        lambda info: [{"a": 1, "b": 1}],
        view="native",
    )
    board = search(learners=[learner], max_trials=12, combiners=["best"]).leaderboard_
    assert len(board.query("learner == 'grid'")) == 4


def test_a_learner_without_stages_is_boosted_unasked(search):
    model = search(learners=["decision_tree(max_depth=1)"], max_trials=6)
    heaviest = model.recipe_.members[0]
    assert heaviest.learner.startswith("boost(")
    assert heaviest.boost_rounds > 1


def lightgbm_tuner(rows):
    return Tuner(installed().get("learner", "lightgbm"), TableInfo("regression", rows, (0,) * 20, 1), 0, [])


def test_more_time_buys_a_lower_learning_rate():
    rates = [lightgbm_tuner(5_000).plan({}, seconds).params["learning_rate"] for seconds in (0.2, 0.6, 60)]
    assert rates[0] > rates[1] > rates[2]


def test_samples_grow_with_the_time_at_hand():
    fractions = [lightgbm_tuner(2_000_000).plan({}, seconds).fraction for seconds in (1, 4, 1_000)]
    assert fractions[0] < fractions[1] < fractions[2] == 1


def problem_of(y):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y))})
    return Problem.build(Sample(X, y), Target.infer(y, "classification", None), None, None, 0)


def test_more_time_scores_more_folds():
    problem = problem_of(np.arange(20_000) % 2)
    assert [affordable_folds(problem, seconds) for seconds in (10, 200, math.inf)] == [1, 2, 5]


def test_small_tables_and_rare_classes_score_every_fold():
    assert affordable_folds(problem_of(np.arange(500) % 2), 10) == 5
    assert affordable_folds(problem_of(np.arange(20_000) < 60), 10) == 5


def test_a_learner_with_no_priority_comes_last(search):
    idle = replace(LINE, name="idle", priority=lambda info: 0)
    trials = search(learners=[idle, LINE], max_trials=6).summary_.trials
    first_trials = [trial.learner for trial in trials[:4]]
    assert first_trials == ["line", "idle", "line", "line"]
