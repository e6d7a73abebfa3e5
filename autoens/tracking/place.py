"""Where in MLflow a run goes."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

SQLITE = "sqlite:///"
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # Otherwise MLflow copies the working directory's pyproject.toml and uv.lock into the model.
    "MLFLOW_UV_AUTO_DETECT": "false",
}
"""Environment variables for any process of ours that imports MLflow, unless the user has set them."""


@dataclass(frozen=True)
class Place:
    uri: str
    experiment: str
    under_run: str | None = None
    """The user's own active run, to nest under."""

    @classmethod
    def of(cls, uri: str | None, experiment: str = "autoens") -> Place:
        place = cls(str(uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"), experiment)
        return cls(f"{SQLITE}{place.database}", experiment) if place.database else place

    @property
    def database(self) -> Path | None:
        return Path(self.uri.removeprefix(SQLITE)).absolute() if self.uri.startswith(SQLITE) else None

    @property
    def shown_uri(self) -> str:
        return without_passwords(self.uri)

    def latest_runs_page(self) -> str:
        """The path of the page with the latest search. Left alone, MLflow opens at its pages for traces."""
        if not self.database:
            return ""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.database)) as store:
            for (experiment,) in store.execute("SELECT experiment_id FROM runs ORDER BY start_time DESC"):
                return f"#/experiments/{experiment}/runs?workflowType=machine_learning"
        return ""


def without_passwords(text: str) -> str:
    """With the user name and password taken out of each URI."""
    return re.sub(r"(?<=://)[^/]*@", "", text)
