"""What a search leaves in a real MLflow store."""

import copy
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import mlflow
import numpy as np
import pandas as pd
import pytest

from autoens import AutoEnsRegressor


@pytest.fixture(scope="module")
def client(classifier):
    return mlflow.MlflowClient(classifier.summary_.tracking_uri)


def children(client, run_id):
    experiment = client.get_run(run_id).info.experiment_id
    return client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")


def model_folder(client, run_id):
    (output,) = client.get_run(run_id).outputs.model_outputs
    return Path(url2pathname(urlparse(client.get_logged_model(output.model_id).artifact_location).path))


def test_each_trial_is_one_child_run_with_the_same_columns(client, classifier):
    runs = sorted(children(client, classifier.run_id_), key=lambda run: run.info.run_name)
    board = classifier.leaderboard_.sort_values("trial")
    assert [int(run.data.tags["trial"]) for run in runs] == board["trial"].tolist()
    assert [run.data.params["learner"] for run in runs] == board["learner"].tolist()
    np.testing.assert_array_equal([run.data.metrics.get("log_loss", np.nan) for run in runs], board["score"])
    assert "RUNNING" not in {run.info.status for run in runs}


def test_the_parent_run_has_the_score_and_the_report(client, classifier):
    parent = client.get_run(classifier.run_id_)
    assert (parent.info.status, parent.data.metrics["log_loss"]) == ("FINISHED", classifier.score_)
    report = Path(client.download_artifacts(classifier.run_id_, "report.html", "."))
    assert f"MLflow run {classifier.run_id_}" in report.read_text(encoding="utf-8")


def test_the_logged_model_takes_what_predict_takes(client, classifier, customers):
    logged, (X, _) = mlflow.pyfunc.load_model(str(model_folder(client, classifier.run_id_))), customers(40, 1)
    age, fee = "<script>alert(1)</script>", "fee (€), [net]"
    forms = [
        X,
        X.iloc[::-1, ::-1].drop(columns="customer_id").assign(extra=1),
        X.astype({"plan": "category"}).assign(**{fee: 50, age: X[age].mask(X.index < 5)}),
        X.convert_dtypes().assign(plan=None),
        X.to_dict("records"),
        X.astype({"joined": str}).to_dict("records")[0],  # MLflow takes no Timestamp in a lone record.
    ]
    assert logged.metadata.get_input_schema().input_names() == list(X.columns[1:])
    for rows in forms:
        assert np.array_equal(logged.predict(rows), classifier.predict(rows))
        probabilities = logged.predict(rows, params={"probabilities": True})
        np.testing.assert_allclose(probabilities[["proba_no", "proba_yes"]], classifier.predict_proba(rows))


def test_no_file_of_the_users_project_goes_into_the_model(client, classifier):
    folder = model_folder(client, classifier.run_id_)
    files = {path.name for path in folder.rglob("*") if path.is_file()}
    assert files == {"MLmodel", "model.autoens", "conda.yaml", "python_env.yaml", "requirements.txt"}
    assert "autoens==" in (folder / "requirements.txt").read_text()


def test_a_refit_registers_the_next_version(client, classifier, customers):
    model = copy.deepcopy(classifier).set_params(tracking_uri=client.tracking_uri, experiment="refits")
    model.refit(*customers(200, 1))
    versions = {int(one.version): one.run_id for one in client.search_model_versions("name = 'churn'")}
    assert versions == {1: classifier.run_id_, 2: model.run_id_}


def test_a_regressor_with_numbered_columns_gives_intervals_on_request(client, quick, houses):
    X, y = houses(200, 0)
    X = X.set_axis([0, 1, 2], axis=1)
    tracked = {"tracking": True, "tracking_uri": client.tracking_uri, "experiment": "prices (€)"}
    model = AutoEnsRegressor(**quick | tracked).fit(X, y.rename("price, [k€]"))
    logged = mlflow.pyfunc.load_model(str(model_folder(client, model.run_id_)))
    assert np.array_equal(logged.predict(X.to_numpy()), model.predict(X))
    bounds = logged.predict(X, params={"interval": 0.8})[["lower", "upper"]]
    assert np.array_equal(bounds, model.predict_interval(X, 0.8))


def test_a_search_nests_under_the_users_run_and_autologging_adds_nothing(client, quick, houses):
    # Autologging patches scikit-learn for good, so this user has a process of their own.
    pd.concat(houses(100, 0), axis=1).to_csv("houses.csv", index=False)
    script = f"""
import mlflow, pandas as pd
from autoens import AutoEnsRegressor
mlflow.set_tracking_uri({client.tracking_uri!r})
mlflow.set_experiment("theirs")
mlflow.sklearn.autolog()
X = pd.read_csv("houses.csv")
with mlflow.start_run() as theirs:
    model = AutoEnsRegressor(**{quick | {"tracking": True}}).fit(X, X.pop("price"))
    assert mlflow.active_run() is theirs
print(theirs.info.run_id, model.run_id_, len(model.leaderboard_))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    theirs, ours, trials = done.stdout.split()
    their_run = client.get_run(theirs)
    assert [run.info.run_id for run in children(client, theirs)] == [ours]
    assert len(client.search_runs([their_run.info.experiment_id])) == 2 + int(trials)
    assert their_run.data.params == their_run.data.metrics == {}
