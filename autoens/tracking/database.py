"""Makes a new SQLite store by copying an empty one, because MLflow's migrations take seconds."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import mlflow
import platformdirs


def prepare(database: Path) -> None:
    """If this cannot be done, MLflow makes the store itself."""
    if database.exists():
        return
    template = platformdirs.user_cache_path("autoens") / f"mlflow-{mlflow.__version__}.db"
    with suppress(OSError):
        if not template.exists():
            _make_template(template)
        database.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=database.parent, prefix=".autoens-") as scratch:
            # A link appears whole, and never replaces a store that another search has just made.
            os.link(shutil.copyfile(template, Path(scratch, "mlflow.db")), database)


def _make_template(template: Path) -> None:
    template.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=template.parent) as scratch:
        fresh = Path(scratch, "mlflow.db")
        mlflow.MlflowClient(f"sqlite:///{fresh}").search_experiments()
        with closing(sqlite3.connect(fresh)) as connection, connection:
            # The default experiment names this directory. MLflow makes it again on opening a copy.
            connection.execute("DELETE FROM experiments")
        fresh.replace(template)
