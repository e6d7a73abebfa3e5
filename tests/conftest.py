"""Keeps the tests, and the processes that they start, away from the user's files and servers."""

import os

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
