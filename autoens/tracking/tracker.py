"""Mirrors a run into MLflow, from a process of its own.

That keeps MLflow's imports, retries and global state away from the search and from the user's program.
"""

from __future__ import annotations

import os
import queue
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from autoens.data.problem import Problem
from autoens.settings import Settings
from autoens.summary import Summary, Trial
from autoens.tracking.place import QUIET_MLFLOW, Place
from autoens.workers.child import Child

SILENCE_SECONDS = 6.0
"""How long to wait, at the end, for a store that has stopped answering."""
START_UP_SECONDS = 25.0
IMPATIENT_MLFLOW = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "PYTHONWARNINGS": "ignore",
}


class Tracker:
    """With no place to log to, it does nothing."""

    def __init__(self, place: Place | None) -> None:
        self._place = place
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._started = time.monotonic()
        self._unanswered = 0
        defaults = {
            name: value for name, value in (QUIET_MLFLOW | IMPATIENT_MLFLOW).items() if name not in os.environ
        }
        self._child = Child("autoens.tracking.serve", self._replies, defaults) if place else None

    def begin(
        self, key: str, problem: Problem, metric: str, settings: dict[str, Any], trials: Iterable[Trial]
    ) -> None:
        facts = {"target": problem.target.name, "task": problem.target.task, "rows": len(problem.y)}
        facts |= {"columns": len(problem.schema.columns), "validation": problem.validation}
        self._send("begin", self._place, key, problem.fingerprint, {**settings, **facts, "metric": metric})
        for trial in trials:
            self.log_trial(trial)

    def log_trial(self, trial: Trial) -> None:
        self._send("log_trial", trial)

    def finish(self, summary: Summary, model_file: Path) -> None:
        """Log the results and the model, and say in the summary where they went, or why they did not."""
        if not self._place:
            return
        self._send("finish", summary, model_file)
        summary.run_id, fault = self._wait()
        summary.tracking_uri = self._place.shown_uri
        if fault:
            summary.warnings.append(
                f"MLflow logging is incomplete: {fault}. Save the model, and `autoens log` can finish it."
            )
            warnings.warn(summary.warnings[-1], stacklevel=2)

    def abandon(self, reason: BaseException) -> None:
        if self._unanswered:
            self._send("fail", str(reason) or type(reason).__name__)
            self._wait()

    def close(self) -> None:
        if self._child:
            self._child.kill()

    def _send(self, method: str, *arguments: Any) -> None:
        if self._child:
            self._unanswered += 1
            self._child.send((method, arguments))

    def _wait(self) -> tuple[str | None, str | None]:
        """The parent run's id and the first fault. Each message has one reply."""
        run_id = fault = None
        with suppress(queue.Empty):
            while self._unanswered:
                starting = 0 if run_id else self._started + START_UP_SECONDS - time.monotonic()
                _, reply = self._replies.get(timeout=max(SILENCE_SECONDS, starting))
                if reply is None:
                    break
                run_id, fault = reply[0], fault or reply[1]
                self._unanswered -= 1
        silent, self._unanswered = self._unanswered, 0
        return run_id, fault or ("the store stopped answering" if silent else None)


@contextmanager
def tracker_for(settings: Settings) -> Iterator[Tracker]:
    tracker = Tracker(_place_for(settings) if settings.tracking else None)
    try:
        yield tracker
    except Exception as error:
        tracker.abandon(error)
        raise
    finally:
        tracker.close()


def _place_for(settings: Settings) -> Place:
    """Where the user says, or else where the user's own program is logging."""
    mlflow = sys.modules.get("mlflow")
    theirs = mlflow.get_tracking_uri() if mlflow and mlflow.is_tracking_uri_set() else None
    place = Place.of(settings.tracking_uri or theirs, settings.experiment)
    active = mlflow.active_run() if mlflow else None
    if active and place.uri == Place.of(theirs, settings.experiment).uri:
        return Place(place.uri, place.experiment, active.info.run_id)
    return place
