"""A tracking fault never costs the model, and what MLflow missed can be logged afterwards."""

import sqlite3
import urllib.request
import warnings
from contextlib import closing, suppress
from pathlib import Path

import pytest
from faulty import HELD_STEP, STEPS, has_ended, learner_trials, ridge, search, table, wait_for
from typer.testing import CliRunner

from autoens.cli import app
from autoens.tracking import tracker


def client_of(uri):
    from mlflow import MlflowClient

    return MlflowClient(uri)


def logged_trials(uri):
    """The numbers of the trials that have ended in MLflow, by their parent run."""
    client, by_parent = client_of(uri), {}
    experiment = client.get_experiment_by_name("autoens")
    for run in client.search_runs([experiment.experiment_id]) if experiment else ():
        if "trial" in run.data.tags and run.info.status != "RUNNING":
            by_parent.setdefault(run.data.tags["mlflow.parentRunId"], []).append(int(run.data.tags["trial"]))
    return {parent: sorted(numbers) for parent, numbers in by_parent.items()}


def numbers_of(model):
    return sorted(trial.number for trial in model.summary_.trials)


def assert_whole(uri, model):
    ((parent, numbers),) = logged_trials(uri).items()
    assert numbers == numbers_of(model)
    run = client_of(uri).get_run(parent)
    assert run.info.status == "FINISHED"
    assert len(run.outputs.model_outputs) == 1


def assert_only_tracking_failed(model, *causes):
    assert len(learner_trials(model)) == STEPS
    assert model.score(*table(seed=1)) > 0.95
    (warning,) = model.summary_.warnings
    assert any(cause in warning for cause in causes)
    assert "autoens log" in warning


@pytest.fixture
def start(apart):
    def start(uri, gate=None, silence=tracker.SILENCE_SECONDS, **settings):
        def work():
            warnings.simplefilter("ignore")
            tracker.SILENCE_SECONDS = silence
            return search(learners=[ridge(gate)], tracking=True, tracking_uri=uri, **settings)

        return apart(work)

    return start


@pytest.fixture
def log(apart):
    def log(*arguments):
        def work():
            result = CliRunner().invoke(app, ["log", "--trust", *arguments])
            return result.exit_code, result.output

        return apart(work).result()

    return log


@pytest.fixture
def uri(tmp_path):
    return f"sqlite:///{tmp_path}/mlflow.db"


@pytest.fixture
def made_uri(uri, tmp_path):
    from autoens.tracking import database

    database.prepare(tmp_path / "mlflow.db")
    return uri


def test_a_server_that_dies_midway_costs_no_model_and_log_fills_the_gap(
    start, log, serve, gate, free_port, made_uri, monkeypatch
):
    def is_up():
        with suppress(OSError), urllib.request.urlopen(f"{address}/health"):
            return True

    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    address = f"http://127.0.0.1:{free_port}"
    where = ["--backend-store-uri", made_uri, "--no-serve-artifacts", "--default-artifact-root", Path.cwd()]
    server = serve("mlflow", "server", "--host", "127.0.0.1", "--port", free_port, "--workers", 1, *where)
    wait_for(is_up)
    running = start(address, gate, run_dir="run")
    wait_for(lambda: list(logged_trials(address).values()) == [list(range(HELD_STEP))])
    server.kill()
    gate.open()
    model = running.result()
    assert_only_tracking_failed(model, address)

    status, output = log("run", "--tracking-uri", made_uri)
    assert status == 0, output
    assert model.run_id_ in output
    assert_whole(made_uri, model)


def test_a_server_that_is_down_costs_no_model_and_shows_no_password(start, log, dead_port):
    address = f"http://someone:secret@127.0.0.1:{dead_port}"
    model = start(address, run_dir="run").result()
    assert_only_tracking_failed(model, f"http://127.0.0.1:{dead_port}")
    status, output = log("run/model.autoens", "--tracking-uri", address)
    assert status == 1
    assert "is incomplete" in output
    assert "secret" not in output + repr(model.summary_)
    assert b"secret" not in Path("run/model.autoens").read_bytes() + Path("run/run.json").read_bytes()


def test_a_locked_database_costs_no_model(start, made_uri):
    with closing(sqlite3.connect("mlflow.db")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        model = start(made_uri, silence=0.5).result()
    # On a slow machine, SQLite gives up on the lock before the search ends.
    assert_only_tracking_failed(model, "stopped answering", "database is locked")


def test_a_deleted_experiment_costs_no_model(start, made_uri):
    client = client_of(made_uri)
    client.delete_experiment(client.create_experiment("autoens"))
    assert_only_tracking_failed(start(made_uri).result(), "'autoens' is deleted")


def test_two_searches_share_a_new_store(start, uri):
    models = [running.result() for running in [start(uri, max_trials=2) for _ in range(2)]]
    assert [model.summary_.warnings for model in models] == [[], []]
    assert logged_trials(uri) == {model.run_id_: numbers_of(model) for model in models}


def test_after_sigkill_and_a_resume_mlflow_has_each_trial_once(start, log, gate, made_uri):
    running = start(made_uri, gate, run_dir="run")
    wait_for(lambda: logged_trials(made_uri))
    gate.visitor()
    family = running.descendants()
    running.kill()
    wait_for(lambda: all(map(has_ended, family)))
    status, output = log("run")
    assert (status, "has not finished" in output) == (2, True)

    model = start(made_uri, run_dir="run").result()
    assert_whole(made_uri, model)
    assert log("run")[0] == 0
    assert_whole(made_uri, model)


@pytest.mark.parametrize(("path", "message"), [(".", "not a run folder"), ("nothing", "Cannot read nothing")])
def test_log_refuses_what_is_no_run_and_writes_nothing(path, message):
    result = CliRunner().invoke(app, ["log", path])
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(Path().iterdir())
