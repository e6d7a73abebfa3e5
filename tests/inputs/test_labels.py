import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score

from autoens import InputError, load

X = np.random.default_rng(0).normal(size=(90, 2))
HIGH = X[:, 0] > 0.3


def test_a_class_of_one_row_gets_a_column_and_is_never_copied(classifier, witness):
    y = np.where(HIGH, "high", "low").astype(object)
    y[0], y[1:3] = "single", "pair"
    learners = [witness.learner(), "lightgbm", "linear", "bag(decision_tree, bag_count=3)"]
    model = classifier(learners=learners, max_trials=4, cv=5).fit(X, y)
    assert model.classes_.tolist() == ["high", "low", "pair", "single"]
    assert model.predict_proba(X).shape == (90, 4)
    assert "failed" not in set(model.leaderboard_["status"])
    assert sorted(model.oof_rows_) == list(range(90))
    for train, valid in witness.splits():
        assert len({*train, *valid}) == len(train) + len(valid)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_subsample_drops_no_class(classifier, witness, bootstrap):
    classifier(learners=[witness.learner()]).fit(X, np.r_[2, 2, 3, 3, HIGH[4:]])
    for train, _ in witness.fits:
        assert set(train.sample(0.05, seed=0, bootstrap=bootstrap).y) == set(train.y)


@pytest.mark.parametrize(
    "y",
    [
        HIGH,
        np.where(HIGH, 1, -1),
        np.where(HIGH, "1", "0"),
        pd.Series(np.where(HIGH, "high", "low"), dtype="category"),
        pd.Series(np.where(HIGH, "NA", "None")),
    ],
    ids=["booleans", "signs", "digits", "categories", "words for nothing"],
)
def test_predictions_have_the_values_and_type_of_the_labels(classifier, y):
    classifier().fit(X, y).save("model.autoens")
    predicted = load("model.autoens").predict(X)
    assert predicted.dtype == np.asarray(y).dtype
    assert np.mean(predicted == np.asarray(y)) > 0.95


def test_the_words_na_and_none_are_labels_in_a_file(run_command, predict_file):
    pd.DataFrame({"x": X[:, 0], "y": np.where(HIGH, "NA", "None")}).to_csv("train.csv", index=False)
    run_command("fit train.csv --target y")
    predicted = predict_file("model.autoens train.csv --keep y")
    assert list(predicted) == ["y", "prediction", "proba_NA", "proba_None"]
    assert np.mean(predicted["prediction"] == predicted["y"]) > 0.95


@pytest.mark.parametrize(("stated", "positive"), [(None, "fraud"), ("sound", "sound")])
def test_the_positive_label_is_stated_and_is_the_one_scored(classifier, capsys, stated, positive):
    y = np.where(X[:, 0] + X[:, 1] > 0.8, "fraud", "sound")
    model = classifier(metric="f1", positive=stated, verbose=1).fit(X[:, :1], y)
    assert f"positive label {positive}" in capsys.readouterr().err
    predicted = model.predict(X[:, :1])
    for name, score in (("f1", f1_score), ("precision", precision_score)):
        assert model.evaluate(X[:, :1], y, metric=name) == pytest.approx(
            score(y, predicted, pos_label=positive)
        )


def test_a_stated_task_wins_for_integers_and_a_guess_is_printed(run_command):
    pd.DataFrame({"x": X[:, 0], "stars": np.digitize(X[:, 0], [-0.5, 0.5])}).to_csv("train.csv", index=False)
    guessed = run_command("fit train.csv --target stars --json")
    assert json.loads(guessed.stdout)["task"] == "multiclass"
    assert "looks like classification" in guessed.stderr
    stated = run_command("fit train.csv --target stars --json --task regression")
    assert json.loads(stated.stdout)["task"] == "regression"
    assert "looks like" not in stated.stderr


def test_blank_and_infinite_targets_are_counted(regressor, run_command):
    y = np.r_[np.nan, np.inf, -np.inf, X[3:, 0]]
    with pytest.raises(InputError, match="3 of 90 rows"):
        regressor().fit(X, y)
    pd.DataFrame({"x": X[:, 1], "y": y}).to_csv("train.csv", index=False)
    result = run_command("fit train.csv --target y --json")
    assert "Left out 3 of 90 rows" in result.stderr
    assert json.loads(result.stdout)["rows"] == 87


@pytest.mark.parametrize(
    ("table", "y", "cause"),
    [(X, ["a"] * 90, "only one class"), (X[:0], [], "no rows"), (X * 0, HIGH, "No usable column")],
)
def test_a_table_with_nothing_to_learn_is_refused_before_any_search(classifier, witness, table, y, cause):
    with pytest.raises(InputError, match=cause):
        classifier(learners=[witness.learner()]).fit(table, y)
    assert not witness.fits
