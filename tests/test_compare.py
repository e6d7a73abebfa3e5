import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold
from typer.testing import CliRunner

from autoens import InputError, SearchError
from autoens.cli import app
from autoens.compare import compare
from autoens.registry import installed

QUICK = {"time_budget": None, "max_trials": 2, "cv": 3, "n_jobs": 0, "tracking": False}
STUMP = "decision_tree(max_depth=1)"


@pytest.fixture(scope="module")
def table():
    X = np.random.default_rng(0).normal(size=(240, 4))
    return X, np.where(X.sum(axis=1) > 0, "yes", "no")


@pytest.fixture(scope="module")
def comparison(table):
    return compare(*table, [STUMP, "naive_bayes"], ["log_loss", "accuracy", "calibration_error"], **QUICK)


def test_the_best_learner_comes_first_and_is_normalised_to_one(comparison):
    assert list(comparison.scores.index) == ["naive_bayes", STUMP]
    assert comparison.baseline["log_loss"] == pytest.approx(np.log(2), abs=0.01)
    gains = comparison.scores["accuracy"] - comparison.baseline["accuracy"]
    assert comparison.normalised["accuracy"].tolist() == pytest.approx(
        [1, gains[STUMP] / gains["naive_bayes"]]
    )


def test_where_no_learner_beats_the_baseline_the_worst_is_zero(comparison):
    assert sorted(comparison.normalised["calibration_error"]) == [0, 1]


@pytest.mark.parametrize("metric", ["log_loss", "accuracy"])
def test_a_clear_gap_has_an_interval_above_zero(comparison, metric):
    gap, low, high = comparison.intervals.loc[metric, STUMP]
    assert 0 < low < gap < high
    assert gap == pytest.approx(np.ptp(comparison.scores[metric]))


def test_the_ensemble_misses_only_the_learner_that_helps(comparison):
    assert comparison.ensembles.loc["without naive_bayes", "low"] > 0
    assert comparison.ensembles.loc[f"without {STUMP}", "gap"] == pytest.approx(0, abs=0.01)


def test_twins_tie_exactly_even_under_a_splitter_that_shuffles_anew(table):
    X, _ = table
    twin = replace(installed().get("learner", "knn"), name="twin", space=None)
    settings = QUICK | {"cv": KFold(3, shuffle=True), "max_trials": 1}
    result = compare(X, X.sum(axis=1), ["knn", twin], **settings)
    assert list(result.scores) == ["rmse", "mae", "r2"]
    assert not result.intervals.to_numpy().any()


def test_a_learner_that_always_fails_is_noted_and_the_others_go_on(table):
    result = compare(*table, ["knn(k=-1)", "naive_bayes"], "roc_auc", **QUICK)
    assert list(result.scores.index) == ["naive_bayes"]
    assert "'knn(k=-1)' is left out" in result.notes[0]
    with pytest.raises(SearchError, match="No learner finished"):
        compare(*table, ["knn(k=-1)"], **QUICK)


@pytest.mark.parametrize(
    ("learners", "metrics", "message"),
    [
        (["knn", "svn"], None, "Did you mean 'svm'"),
        (["knn"], ["f1", "rmse"], "does not apply"),
        (["knn"], ["f1", "f1"], "twice"),
    ],
)
def test_a_mistake_is_reported_before_any_search(table, learners, metrics, message):
    with pytest.raises(InputError, match=message):
        compare(*table, learners, metrics, on_learner=pytest.fail, **QUICK)


@pytest.fixture
def command(table, tmp_path):
    X, y = table
    pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_csv(tmp_path / "train.csv", index=False)
    quick = ["--target", "label", "--max-trials", "1", "--n-jobs", "0", "--no-tracking"]
    return lambda *more: CliRunner().invoke(app, ["compare", str(tmp_path / "train.csv"), *quick, *more])


def test_the_command_prints_the_same_figures_as_text_and_as_json(command):
    arguments = ["--learners", f"{STUMP},naive_bayes", "--metrics", "roc_auc,f1"]
    result, printed = json.loads(command(*arguments, "--json").stdout), command(*arguments)
    assert result["normalised"]["naive_bayes"] == {"roc_auc": 1, "f1": 1}
    assert result["intervals"]["f1"][STUMP]["low"] > 0
    assert f"{result['scores'][STUMP]['roc_auc']:.4f}" in printed.stdout
    assert "without naive_bayes" in printed.stdout
    assert "Tuning naive_bayes" in printed.stderr


def test_the_command_exits_with_2_on_a_wrong_metric(command):
    result = command("--metrics", "acuracy")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Did you mean 'accuracy'?" in result.stderr
