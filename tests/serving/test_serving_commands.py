import io
import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from autoens import load
from autoens.cli import app
from autoens.data import files


@pytest.fixture(autouse=True)
def _files(classifier, regressor, customers, houses):
    for name, model, (X, y) in (
        ("churn", classifier, customers(200, 1)),
        ("price", regressor, houses(200, 1)),
    ):
        model.save(f"{name}.autoens")
        X.join(y).to_csv(f"{name}.csv", index=False)


def run(command, *more, status=0):
    result = CliRunner().invoke(app, [*command.split(), *more], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def table(command):
    return pd.read_csv(io.StringIO(run(command)))


def test_predict_adds_intervals(regressor, houses):
    printed = table("predict price.autoens price.csv --interval 0.8 --keep district")
    assert list(printed) == ["district", "prediction", "lower", "upper"]
    np.testing.assert_allclose(printed[["lower", "upper"]], regressor.predict_interval(houses(200, 1).X, 0.8))


def test_least_confident_ranks_across_chunks_and_shows_the_rows(classifier, customers, monkeypatch):
    monkeypatch.setattr(files, "read_chunks", partial(files.read_chunks, rows=30))
    X, _ = customers(200, 1)
    printed = table("predict churn.autoens churn.csv --least-confident 6")
    assert printed["row"].tolist() == classifier.least_confident(X, 6)["row"].tolist()
    assert printed["note"].tolist() == X["note"][printed["row"]].tolist()


def test_explain_gives_one_rows_reasons(regressor, houses):
    expected = regressor.explain(houses(200, 1).X, 3)
    assert run("explain price.autoens price.csv --row 3 --top 1").endswith("2 other columns\n")
    printed = json.loads(run("explain price.autoens price.csv --row 3 --json"))
    assert printed["prediction"] == pytest.approx(expected.prediction)
    assert [reason["column"] for reason in printed["reasons"]] == expected.reasons["column"].tolist()


def test_explain_ranks_the_columns():
    caption, first, *_ = run("explain price.autoens price.csv --importance --metric mae").splitlines()
    assert "mae" in caption and "200 held-out rows" in caption
    assert first.endswith("size")


def test_report_writes_a_page():
    assert run("report churn.autoens --data churn.csv") == "Saved report.html\n"
    assert "on 200 held-out rows" in Path("report.html").read_text(encoding="utf-8")


def test_fit_sets_a_threshold_and_refit_follows_the_same_rule():
    quick = "--no-tracking --n-jobs 0 --json"
    search = "--learners linear --max-trials 1 --combiners best --seed 0 --threshold recall=0.95"
    fitted = json.loads(run(f"fit churn.csv {quick} {search} --target", "left <b>us</b>"))
    assert fitted["threshold"] == load("model.autoens").threshold_ < 0.5

    refitted = json.loads(run(f"refit model.autoens churn.csv {quick}"))
    assert any("a recall of at least 0.95" in note for note in refitted["notes"])
    assert refitted["threshold"] == load("refit.autoens").threshold_
    assert "for costs of 1 a" in run(
        "refit model.autoens churn.csv --no-tracking --n-jobs 0 --threshold costs=1,5"
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict churn.autoens churn.csv --interval 0.9", "Intervals are for regression"),
        ("predict price.autoens price.csv --interval 90", "such as 0.9"),
        ("explain price.autoens price.csv --row 200", "no row 200"),
        ("explain price.autoens price.csv --row 1 --importance", "Give one of them"),
        ("explain price.autoens churn.csv", "Column 'size' is not in"),
        ("report price.autoens --output price.autoens", "would replace an input"),
        ("report price.csv", "not an autoens model"),
        ("refit price.autoens churn.csv", "Column 'price' is not in"),
        ("refit churn.autoens churn.csv --threshold precise", "Write it like precision=0.9"),
        ("fit price.csv -t price --no-tracking --register-as price", "needs MLflow tracking"),
        ("fit price.csv -t price --register-as team/price", "without / or :"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(command, message):
    assert message in run(command, status=2)
