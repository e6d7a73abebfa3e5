import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoens import AutoEnsRegressor, fitting
from autoens.data.files import read_table
from autoens.data.frames import as_frame
from autoens.data.problem import Problem, Sample
from autoens.data.target import Target
from autoens.data.views import Views
from autoens.plugin import Learner
from autoens.registry import installed
from autoens.search import latency
from autoens.search.latency import LatencyLimit, Measurement, Timing
from autoens.timing import Timed

LINEAR = installed().get("learner", "linear")
NAP_SECONDS = 0.03
CHORE_SECONDS = 1e-5


@dataclass
class Drowsy:
    """Knows the table's formula, and is slow to answer."""

    def predict(self, X):
        time.sleep(NAP_SECONDS)
        return 2 * X[:, :1] - X[:, 1:2] + np.sign(X[:, 2:3])

    def save(self):
        return {}


DROWSY = Learner(
    "drowsy", lambda params, train, context: Drowsy(), view="native", load=lambda state: Drowsy()
)


@dataclass
class Rounds:
    """Knows the table's formula at every stage."""

    stages: int

    def predict(self, X):
        return 2 * X[:, :1] - X[:, 1:2] + np.sign(X[:, 2:3])

    def predict_stages(self, X, counts):
        return [self.predict(X) for _ in counts]

    def prefix(self, count):
        return Rounds(count)


def learners_of(model):
    return {member.learner for member in model.recipe_.members}


def limit_of_a_second(reading, **building):
    limit = LatencyLimit.__new__(LatencyLimit)
    limit._limit, limit._least_chore, limit._reading, limit._rows = 1.0, CHORE_SECONDS, Timed(reading), []
    limit._blend_chores = latency.VALUE_CHORES
    limit._building = {view: Timed(seconds) for view, seconds in {"native": 0.0, **building}.items()}
    return limit


def limit_for(X, y):
    problem = Problem.build(Sample(X, y), Target.infer(y), None, 3, seed=0)
    return LatencyLimit(1, X, problem, Views.fit_transform(problem.table, ["dense"])[0]), problem


def test_a_limit_leaves_out_a_slow_member_however_good(search):
    assert "drowsy" in learners_of(search(learners=[DROWSY, LINEAR], max_trials=2))
    limited = search(learners=[DROWSY, LINEAR], max_trials=2, max_latency_ms=1000 * NAP_SECONDS)
    assert learners_of(limited) == {"linear"}
    assert limited.score_ == pytest.approx(limited.recipe_.members[0].score, rel=0.02)


def test_the_search_grows_only_members_that_are_quick_enough(search):
    model = search(learners=[DROWSY, LINEAR], max_trials=4, max_latency_ms=1000 * NAP_SECONDS)
    assert "drowsy" in set(model.leaderboard_["learner"])
    recipes = model.leaderboard_.query("learner == 'recipe'")["params"]
    offered = {model.summary_.trial(number).learner for recipe in recipes for number in recipe["members"]}
    assert not any("drowsy" in name for name in offered)
    assert not any(point.learner == "drowsy" and point.count > 1 for point in model.summary_.curves)


def test_a_much_better_member_may_take_more_than_the_free_share_of_the_limit(search):
    limit = 1000 * NAP_SECONDS / 0.36
    assert learners_of(search(learners=[DROWSY, LINEAR], max_trials=2, max_latency_ms=limit)) == {"drowsy"}


@pytest.mark.parametrize(("reading", "allowed"), [(0.07, 0.4), (0.27, 0.2), (0.6, 0.12), (3, 0.12)])
def test_members_have_some_time_however_slow_a_row_is_to_read(reading, allowed):
    member = Timing("native", Timed(1 / latency.CROWDING))
    assert limit_of_a_second(reading).slowness([member]) == pytest.approx(1 / allowed, rel=1e-3)


def test_time_is_kept_for_blending_classes_and_for_recalling_repeated_rows(curve):
    (X, y), twice = curve, np.r_[:400, :100]
    values, classes, repeats = (
        limit_for(*table)[0]._blend_chores for table in [(X, y), (X, y > 0), (X.iloc[twice], y.iloc[twice])]
    )
    assert classes > values < repeats


def test_a_booster_that_is_a_little_too_slow_is_tried_with_less_effort(search, monkeypatch):
    def fit(params, train, context):
        return Rounds(params["rounds"])

    def one_row(predict, rows, allowed):
        return Timed(0.01 * getattr(predict.__self__, "stages", 0))

    monkeypatch.setattr(fitting, "time_rows", one_row)
    booster = Learner(
        "booster",
        fit,
        view="native",
        stages="boost_rounds",
        efforts=[{"rounds": rounds} for rounds in (20, 60, 90)],
        cost=lambda params, info: params["rounds"] / 1000,
    )
    model = search(learners=[booster, LINEAR], max_trials=6, max_latency_ms=1000)
    leader = model.recipe_.members[0]
    assert (leader.learner, leader.params) == ("booster", {"rounds": 20})
    assert model.summary_.trial(0).params == {"rounds": 60}


def test_a_quick_member_is_charged_for_a_slow_view():
    limit = limit_of_a_second(0.3, sparse=0.4)
    quick, nearly, slow = (
        limit.slowness([Timing(view, Timed(seconds))])
        for view, seconds in (("native", 0.1), ("native", 0.25), ("sparse", 0.02))
    )
    assert quick == 1 < nearly < slow


def test_a_member_is_not_ruled_out_for_being_timed_at_a_busy_moment():
    limit = limit_of_a_second(0.1)
    at_a_busy_moment, at_a_quiet_one = (
        limit.slowness([Timing("native", Timed(0.4, chore))]) for chore in (2 * CHORE_SECONDS, CHORE_SECONDS)
    )
    assert at_a_busy_moment == 1 < at_a_quiet_one


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.floats(1e-6, 10), st.floats(0, 1), st.floats(1e-6, 1))
def test_allowing_for_the_pace_takes_off_no_more_than_the_chore_lost(seconds, chore, least_chore):
    assert seconds / max(1, chore / least_chore) <= Timed(seconds, chore).at_best(least_chore) <= seconds


@pytest.mark.parametrize(
    ("seconds", "quiet_seconds", "kept"),
    [(0.45, 0.45, True), (0.9, 0.45, True), (0.55, 0.55, False), (1.1, 0.3, False)],
)
def test_a_finished_model_is_judged_at_the_machines_quiet_pace_and_as_measured(seconds, quiet_seconds, kept):
    assert limit_of_a_second(0.1).is_kept_by(Measurement(seconds, quiet_seconds)) == kept


@pytest.mark.parametrize(
    ("passes", "taken"),
    [
        ([0.3, 0.2, 0.3], (0.3, 0.2)),
        ([2.0, 1.5, 1.2, 0.7, 0.4], (0.7, 0.4)),
        ([0.4] + [2.0] * (latency.MOST_PASSES - 1), (2.0, 0.4)),
    ],
)
def test_a_finished_model_is_timed_until_it_has_warmed_up(monkeypatch, passes, taken):
    timings = map(Timed, passes)
    monkeypatch.setattr(latency, "time_rows", lambda *arguments: next(timings))
    assert limit_of_a_second(0.1).measure(Drowsy()) == taken
    assert next(timings, None) is None


def test_the_measured_model_recalls_repeated_rows_as_the_saved_one_does(curve, monkeypatch):
    measured, measure = [], LatencyLimit.measure
    monkeypatch.setattr(
        LatencyLimit, "measure", lambda limit, one: measured.append(one) or measure(limit, one)
    )
    quiet = {"n_jobs": 0, "tracking": False, "verbose": 0, "random_state": 0}
    model = AutoEnsRegressor(None, learners=["linear"], max_trials=1, max_latency_ms=60_000, **quiet)
    X, y = (pd.concat([part, part]) for part in curve)
    assert model.fit(X, y).ensemble_.memory
    assert np.array_equal(measured[-1].predict(X), model.predict(X))


@pytest.mark.parametrize("source", ["file", "array"])
def test_rows_are_timed_in_the_form_in_which_they_are_served(curve, tmp_path, source):
    curve[0].to_csv(tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    X = read_table(tmp_path / "rows.csv") if source == "file" else curve[0].to_numpy()
    assert as_frame(X).attrs
    limit, problem = limit_for(X, curve[1].to_numpy())
    rows, schema, table = limit._rows, problem.schema, problem.table
    assert not any(row.attrs for row in rows)
    assert all(schema.encode(row).values[0].tolist() in table.values.tolist() for row in rows)
    assert as_frame(X).attrs


def test_a_tight_limit_refits_each_member_as_one_model(search):
    model = search(learners=[DROWSY], max_trials=1, max_latency_ms=2000 * NAP_SECONDS)
    assert [len(member.models) for member in model.ensemble_.members] == [1]
    assert model.recipe_.members[0].refit


def test_a_loose_limit_changes_nothing(search, curve):
    free, limited = (search(learners=["lightgbm"], max_trials=2, max_latency_ms=ms) for ms in (None, 60_000))
    assert np.array_equal(free.predict(curve[0]), limited.predict(curve[0]))


def test_a_limit_that_cannot_be_met_gives_the_quickest_model_and_a_warning(search):
    with pytest.warns(UserWarning, match="the limit is 1 ms"):
        model = search(learners=[DROWSY], max_trials=1, max_latency_ms=1)
    assert any("the limit is 1 ms" in warning for warning in model.summary_.warnings)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 4), st.floats(0.01, 1)), min_size=1, max_size=8), st.floats(0, 5))
def test_rations_fit_the_limit(members, seconds):
    wanted, each = zip(*members, strict=True)
    limit = LatencyLimit.__new__(LatencyLimit)
    limit.member_seconds = seconds
    granted = limit.ration(wanted, each)
    assert granted[0] >= 1
    assert all(got <= asked for got, asked in zip(granted, wanted, strict=True))
    assert np.dot(granted, each) <= max(seconds, each[0]) + 1e-9
    if np.dot(wanted, each) < 0.999 * seconds:
        assert granted == pytest.approx(wanted)
