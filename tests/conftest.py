"""Keeps the tests, and the processes that they start, away from the user's files and servers."""

import os
import shlex

import pytest

# MLflow reads its settings on import, which can happen while tests are collected.
for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
    del os.environ[name]
os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_DISABLE_AGENT_HINT": "1"}


@pytest.fixture(scope="session", autouse=True)
def _scratch_session(tmp_path_factory):
    """Fixtures that outlive a test get a working directory too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.chdir(tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True)
def _scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def quick_settings():
    """A search that takes a fraction of a second, and gives the same model every time."""
    learners = ["linear", "decision_tree"]
    steady = {"time_budget": None, "n_jobs": 0, "tracking": False, "random_state": 0}
    return {"learners": learners, "max_trials": 2, "cv": 3, **steady}


@pytest.fixture(scope="session")
def run_command():
    """Run an autoens command in this process. `fit` makes a quick search, unless later options differ."""
    from typer.testing import CliRunner

    from autoens.cli import app

    quick = "--learners linear,decision_tree --max-trials 2 --cv 3 --n-jobs 0 --no-tracking --seed 0"

    def run(line, status=0):
        command, *arguments = shlex.split(line)
        usual = quick.split() if command == "fit" else []
        result = CliRunner().invoke(app, [command, *usual, *arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
