import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoens import AutoEnsClassifier, load
from autoens.distilling import Distilled, made_up_rows
from autoens.errors import SearchError
from autoens.plugin import Context, Learner, Rows, TableInfo
from autoens.registry import installed

MLP = installed().get("learner", "mlp")
PUPIL = replace(MLP, student={**MLP.student, "width": 32, "epochs": 6}, efforts=[{"epochs": 2}], space=None)
NAP_SECONDS = 0.03
LIMIT = 500 * NAP_SECONDS


def formula(X):
    return 2 * X[:, :1] - X[:, 1:2] + np.sign(X[:, 2:3])


def chances(X):
    chance = 1 / (1 + np.exp(-2 * X[:, :1] * X[:, 1:2].astype(np.float64)))
    return np.hstack([1 - chance, chance])


@dataclass
class Sage:
    """Knows how the table was made, and is slow to answer."""

    outputs: int

    def predict(self, X):
        time.sleep(NAP_SECONDS)
        return formula(X) if self.outputs == 1 else chances(X)


SAGE = Learner("sage", lambda params, train, context: Sage(train.info.outputs), view="native")


def learners_of(model):
    return [member.learner for member in model.recipe_.members]


@pytest.fixture(scope="module")
def taught(search):
    return search(learners=[SAGE, PUPIL], max_trials=4, max_latency_ms=LIMIT)


@pytest.fixture
def new_rows():
    return pd.DataFrame(np.random.default_rng(1).uniform(-2, 2, (500, 5)), columns=list("abcde"))


def test_a_student_takes_the_place_of_a_member_that_is_too_slow(taught, new_rows):
    assert learners_of(taught)[0] == "distil(mlp)"
    assert "sage" not in learners_of(taught)
    missed = taught.predict(new_rows) - formula(new_rows.to_numpy())[:, 0]
    assert np.sqrt(np.mean(np.square(missed))) < 0.3  # The table's own noise is 0.5.


def test_a_student_learns_probabilities(curve, new_rows):
    X = curve[0]
    y = np.random.default_rng(0).random(len(X)) < chances(X.to_numpy())[:, 1]
    quiet = {"n_jobs": 0, "tracking": False, "verbose": 0, "random_state": 0, "cv": 2}
    model = AutoEnsClassifier(None, learners=[SAGE, PUPIL], max_trials=4, max_latency_ms=LIMIT, **quiet).fit(
        X, y
    )
    assert learners_of(model)[0] == "distil(mlp)"
    assert np.abs(model.predict_proba(new_rows) - chances(new_rows.to_numpy())).mean() < 0.08


def test_a_saved_student_needs_its_teachers_only_to_refit(taught, curve, new_rows, tmp_path):
    taught.save(tmp_path / "model.autoens")
    model, (X, y) = load(tmp_path / "model.autoens"), curve
    np.testing.assert_allclose(model.predict(new_rows), taught.predict(new_rows), atol=1e-9)

    model.set_params(n_jobs=0, cv=2)
    with pytest.raises(SearchError, match="The teacher 'sage' is not installed"):
        model.refit(X, y)
    model.set_params(learners=[SAGE, PUPIL]).refit(X, y)
    assert learners_of(model) == learners_of(taught)
    assert model.score_ == pytest.approx(taught.score_, rel=0.1)


@pytest.mark.parametrize("limit", [None, 600_000])
def test_nothing_is_distilled_unless_a_limit_binds(search, limit):
    model = search(learners=["linear", PUPIL], max_trials=4, max_latency_ms=limit)
    assert "distil(mlp)" not in set(model.leaderboard_["learner"])


def test_a_student_of_a_teacher_that_memorises_noise_is_not_flattered(curve):
    noise = np.random.default_rng(2).normal(size=len(curve[0]))
    info = TableInfo("regression", 400, (0,) * 5, 1)
    train, valid = Rows(curve[0].to_numpy(np.float32), noise, info).hold_out(seed=0)
    lesson = {"teachers": [{"learner": "knn", "params": {"k": 1}, "stages": None, "weight": 1}]}
    student = Distilled.of(MLP).fit({**PUPIL.student, **lesson, "made_up_rows": 5000}, train, Context(valid))
    assert np.corrcoef(student.predict(train.X)[:, 0], train.y)[0, 1] > 0.25
    assert np.corrcoef(student.predict(valid.X)[:, 0], valid.y)[0, 1] < 0.2


def test_the_student_that_is_kept_learns_from_more_rows_than_a_folds_does(curve):
    rows = Rows(curve[0].to_numpy(np.float32), curve[1].to_numpy(), TableInfo("regression", 400, (0,) * 5, 1))
    lesson = {"teachers": [{"learner": "linear", "params": {}, "stages": None, "weight": 1}]}
    counts = []
    counter = Learner("counter", lambda params, train, context: counts.append(len(train)))
    for context in (Context(valid=rows), Context()):
        Distilled.of(counter).fit({**lesson, "made_up_rows": 900}, rows, context)
    assert counts == [300, 900]


def test_a_lesson_that_runs_out_of_time_gives_no_half_taught_student(curve):
    train = Rows(
        curve[0].to_numpy(np.float32), curve[1].to_numpy(), TableInfo("regression", 400, (0,) * 5, 1)
    )
    lesson = {
        "teachers": [{"learner": "linear", "params": {}, "stages": None, "weight": 1}],
        "made_up_rows": 100,
    }
    with pytest.raises(TimeoutError):
        Distilled.of(MLP).fit(lesson, train, Context(deadline=time.monotonic()))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 30), st.integers(1, 6), st.integers(0, 100))
def test_a_made_up_row_takes_its_cells_from_at_most_two_real_rows(rows, columns, seed):
    X = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
    train = Rows(X, np.zeros(rows), TableInfo("regression", rows, (0,) * columns, 1))
    made_up = made_up_rows(train, X, 50, np.random.default_rng(seed))
    assert (made_up % columns == np.arange(columns)).all()
    assert all(len(set(row // columns)) <= 2 for row in made_up)
