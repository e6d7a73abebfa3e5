"""fit, predict, evaluate, inspect and plugins, as a user types them."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import accuracy_score, roc_auc_score

from autoens import load
from autoens.data.files import read_table

CANCER = load_breast_cancer(as_frame=True)
TABLE = CANCER.data.iloc[:, :4].assign(diagnosis=CANCER.target_names[CANCER.target])
TRAIN, TEST = TABLE[::2], TABLE[1::2]


@pytest.fixture(autouse=True)
def _files():
    TRAIN.to_csv("train.csv", index=False)
    TEST.to_csv("test.csv", index=False)


@pytest.fixture(scope="module")
def fitted(run_command, tmp_path_factory):
    """A model file, and what fit said about it."""
    folder = tmp_path_factory.mktemp("fitted")
    TRAIN.to_parquet(folder / "train.parquet")
    TEST.to_parquet(folder / "test.parquet")
    files = f"{folder}/train.parquet --test {folder}/test.parquet --output {folder}/model.autoens"
    result = run_command(f"fit {files} --target diagnosis --metric roc_auc --json")
    return folder / "model.autoens", json.loads(result.stdout)


def test_fit_reports_the_model_that_it_saved(fitted):
    path, result = fitted
    model = load(path)
    assert (result["task"], result["positive"], result["rows"]) == ("binary", "malignant", len(TRAIN))
    assert result["score"] == model.score_ > 0.9
    assert result["baseline_score"] == 0.5
    assert len(result["recipe"]["members"]) == len(model.recipe_.members)
    area = roc_auc_score(TEST["diagnosis"], model.predict_proba(TEST)[:, 1])
    low, high = result["test"]["interval"]
    assert low < result["test"]["score"] < high
    assert result["test"]["score"] == pytest.approx(area)


def test_fit_takes_groups_weights_and_times_out_of_the_features(run_command):
    rows = range(len(TRAIN))
    sides = {"clinic": [row % 30 for row in rows], "cost": [1 + row % 3 for row in rows], "day": rows}
    TRAIN.assign(**sides).to_csv("train.csv", index=False)
    options = "--group clinic --weight cost --time day --drop day --drop 'mean area'"
    result = json.loads(run_command(f"fit train.csv -t diagnosis {options} --json").stdout)
    assert result["validation"] == "3 folds with 62 scored rows, forward in time, groups kept together"
    assert list(result["roles"]) == ["mean radius", "mean texture", "mean perimeter"]


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_predict_writes_each_row_in_order(run_command, fitted, output):
    run_command(f"predict {fitted[0]} test.csv --keep diagnosis --output {output}")
    written, model = read_table(Path(output)), load(fitted[0])
    assert list(written) == ["diagnosis", "prediction", "proba_benign", "proba_malignant"]
    assert written["diagnosis"].tolist() == TEST["diagnosis"].tolist()
    assert written["prediction"].tolist() == model.predict(TEST).tolist()
    assert_allclose(written.iloc[:, 2:].astype(float), model.predict_proba(TEST))


def test_evaluate_uses_the_metric_of_the_search_unless_told_otherwise(run_command, fitted):
    path, result = fitted
    printed = run_command(f"evaluate {path} test.csv").stdout
    assert f"roc_auc on {len(TEST)} rows of test.csv" in printed
    assert f"{result['test']['score']:.4f}  95% interval" in printed
    other = json.loads(run_command(f"evaluate {path} test.csv --metric accuracy --json").stdout)
    assert other["score"] == pytest.approx(accuracy_score(TEST["diagnosis"], load(path).predict(TEST)))


def test_inspect_shows_roles_balance_repeats_and_leaks(run_command):
    table = pd.concat([TRAIN, TRAIN[:7]])
    table.assign(treated=table["diagnosis"] == "malignant").to_csv("train.csv", index=False)
    printed = " ".join(run_command("inspect train.csv --target diagnosis").stdout.split())
    malignant = (table["diagnosis"] == "malignant").sum()
    assert "7 repeat an earlier one" in printed
    assert "mean radius number 0" in printed
    assert f"malignant {malignant} {malignant / len(table):.1%} positive" in printed
    assert "'treated' gives the target away" in printed
    found = json.loads(run_command("inspect train.csv --target diagnosis --json").stdout)
    assert found["likely_leaks"] == ["treated"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train.csv -t diagnosys", "Column 'diagnosys' is not in train.csv. Did you mean 'diagnosis'?"),
        ("absent.csv -t diagnosis", "absent.csv does not exist"),
        ("train.csv -t diagnosis --metric roc", "There is no metric 'roc'"),
        ("train.csv -t diagnosis --metric rmse", "does not apply to a binary target"),
        ("train.csv -t diagnosis --learners lightgmb", "Did you mean 'lightgbm'?"),
        ("train.csv -t diagnosis --learners 'bag(linear'", "Cannot read the learner"),
        ("train.csv -t diagnosis --combiners gredy", "Did you mean 'greedy'?"),
        ("train.csv -t diagnosis --task regression", "which is not a number"),
        ("train.csv -t diagnosis --positive ill", "The positive label 'ill'"),
        ("train.csv -t diagnosis --group clinic", "Column 'clinic' is not in train.csv"),
        ("train.csv -t diagnosis --weight diagnosis", "is the target"),
        ("train.csv -t diagnosis --role 'mean area=nominal'", "'nominal' is not a role"),
        ("train.csv -t diagnosis --cv 1", "cv must be 2 or more"),
        ("train.csv -t diagnosis --time-budget 0", "above 0"),
        ("train.csv -t diagnosis --test absent.csv", "absent.csv does not exist"),
        ("train.csv -t diagnosis --test train.csv", "names the training file"),
        ("train.csv -t diagnosis --output absent/model.autoens", "does not exist"),
        ("train.csv -t diagnosis --output train.csv", "would replace an input"),
    ],
)
def test_a_mistake_in_fit_gets_one_message_before_any_search(run_command, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_command(f"fit {arguments}", status=2)
    (error,) = (line for line in result.stderr.splitlines() if not line.startswith("The task looks like"))
    assert error.startswith("Error: ")
    assert message in error
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict absent.autoens test.csv", "absent.autoens"),
        ("predict train.csv test.csv", "train.csv"),
        ("predict {model} narrow.csv", "Column 'mean area' is not in narrow.csv"),
        ("predict {model} test.csv --keep id", "Column 'id' is not in test.csv"),
        ("predict {model} test.csv --output test.csv", "would replace an input"),
        ("evaluate {model} test.csv --target label", "Column 'label' is not in test.csv"),
        ("inspect train.csv --target label", "Column 'label' is not in train.csv"),
    ],
)
def test_a_mistake_in_another_command_gets_one_message(run_command, fitted, line, message):
    TEST.drop(columns="mean area").to_csv("narrow.csv", index=False)
    result = run_command(line.format(model=fitted[0]), status=2)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert message in result.stderr


def test_plugins_lists_sources_without_importing_a_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "autoens", "plugins"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    lines = [line.split() for line in result.stdout.splitlines()]
    assert ["lightgbm", "autoens", "all"] in lines
    assert ["knn", "autoens", "all", "only", "when", "named"] in lines
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint({"pandas", "scipy", "sklearn", "optuna", "mlflow", "lightgbm", "torch"})
