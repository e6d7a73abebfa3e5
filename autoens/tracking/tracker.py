"""Mirrors a run into MLflow, from a process of its own.

That keeps MLflow's imports, retries and global state away from the search and from the user's program.
"""

import os
import queue
import statistics
import sys
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from autoens.data.problem import Problem
from autoens.ensemble import Ensemble
from autoens.search.clock import Clock
from autoens.settings import Settings
from autoens.summary import Summary, Trial
from autoens.tracking.place import QUIET_MLFLOW, Place
from autoens.tracking.serve import Reply
from autoens.workers.child import Child

POLL_SECONDS = 0.1
SILENCE_SECONDS = 5.0
"""A store that keeps the tracking process waiting this long for one answer has stopped answering."""
OVERTIME_SECONDS = 10.0
"""How long a store that answers, but slowly, can keep a search waiting after its deadline."""
FINISH_SECONDS = 0.5
IMPATIENT_MLFLOW = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
}


class Tracker:
    """With no place to log to, it does nothing."""

    def __init__(self, place: Place | None, clock: Clock, silence: float) -> None:
        self._place, self._clock, self._silence = place, clock, silence
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._latest = Reply(None, None, 0.0)
        self._paces: deque[float] = deque(maxlen=9)
        self._unanswered = 0
        self._under_way = False
        self._active_at = time.monotonic()
        defaults = {
            name: value for name, value in (QUIET_MLFLOW | IMPATIENT_MLFLOW).items() if name not in os.environ
        }
        self._child = Child("autoens.tracking.serve", self._replies, defaults) if place else None

    def begin(
        self, key: str, problem: Problem, metric: str, settings: dict[str, Any], trials: Iterable[Trial]
    ) -> None:
        """Find or make the parent run, and log those of these trials that it lacks."""
        facts = _facts(problem, len(problem.y), problem.validation, metric)
        self._open(key, problem.fingerprint, settings | facts, trials)

    def begin_again(self, ensemble: Ensemble, summary: Summary, settings: dict[str, Any]) -> None:
        """As `begin`, for a run that has finished."""
        facts = _facts(ensemble, summary.rows, summary.validation, summary.metric)
        self._open(summary.key, summary.fingerprint, settings | facts, summary.trials)

    def log_trial(self, trial: Trial) -> None:
        self._send("log_trial", trial)
        # Trials that come faster than the store takes them must not pile up past the deadline.
        if self._unanswered > 1 and len(self._paces) > 2:
            pace = statistics.median(self._paces)
            if time.monotonic() + self._unanswered * pace + FINISH_SECONDS > self._clock.deadline:
                self._listen(min(2 * pace, POLL_SECONDS))

    def finish(self, summary: Summary, model_file: Path) -> None:
        """Log the results and the model, or warn that this could not be done."""
        if fault := self.complete(summary, model_file):
            summary.warnings.append(
                f"MLflow logging to {summary.tracking_uri} is incomplete: {fault}. To finish it, "
                "give the saved model or the run folder to `autoens log`."
            )
            warnings.warn(summary.warnings[-1], stacklevel=2)

    def complete(self, summary: Summary, model_file: Path) -> str | None:
        """Log all that is missing, say in the summary where it went, and return the fault if there is one."""
        if not self._place:
            return None
        self._send("finish", summary, model_file)
        fault = self._wait()
        summary.run_id, summary.tracking_uri = self._latest.run_id, self._place.shown_uri
        return fault

    def abandon(self, reason: BaseException) -> None:
        if self._under_way:
            self._send("fail", str(reason) or type(reason).__name__)
            self._wait()

    def close(self) -> None:
        if self._child:
            self._child.kill()
        self._child, self._unanswered = None, 0

    def _open(self, key: str, fingerprint: str, params: Mapping[str, Any], trials: Iterable[Trial]) -> None:
        self._under_way = self._child is not None
        self._send("begin", self._place, key, fingerprint, params)
        for trial in trials:
            self._send("log_trial", trial)

    def _send(self, method: str, *arguments: Any) -> None:
        self._listen(0)
        if self._child:
            self._unanswered += 1
            self._child.send((method, arguments))

    def _listen(self, timeout: float) -> bool:
        """Take in the replies so far. Returns whether the process is at work, and not just waiting."""
        owed = self._unanswered
        with suppress(queue.Empty):
            while self._unanswered:
                _, reply = self._replies.get(timeout=timeout if self._unanswered == owed else 0)
                if reply is None:
                    self._latest = self._latest._replace(fault="the tracking process ended")
                    self.close()
                else:
                    self._latest, self._unanswered = Reply(*reply), self._unanswered - 1
                    self._paces.append(self._latest.seconds)
        # Importing MLflow or making a database can take long, but is not silence.
        working = self._child is None or self._child.has_worked()
        if working or not owed or self._unanswered < owed:
            self._active_at = time.monotonic()
        return working

    def _wait(self) -> str | None:
        """Wait for every reply, within reason, and return the fault that remains."""
        self._under_way, overtime = False, 0.0
        while self._unanswered:
            if not self._listen(POLL_SECONDS) and time.monotonic() > self._clock.deadline:
                overtime += POLL_SECONDS
            if time.monotonic() - self._active_at > self._silence:
                return self._latest.fault or "the store stopped answering"
            if overtime > OVERTIME_SECONDS:
                return "the store is too slow"
        return self._latest.fault


@contextmanager
def tracker_for(settings: Settings, clock: Clock) -> Iterator[Tracker]:
    place = _place_for(settings) if settings.tracking else None
    with closing(Tracker(place, clock, SILENCE_SECONDS)) as tracker:
        try:
            yield tracker
        except Exception as error:
            tracker.abandon(error)
            raise


def without_autologging() -> AbstractContextManager[Any]:
    """With the user's autologging on, every fit in this process would make an MLflow run of its own."""
    autologging = sys.modules.get("mlflow.utils.autologging_utils")
    return autologging.disable_autologging() if autologging else nullcontext()


def _facts(subject: Problem | Ensemble, rows: int, validation: str, metric: str) -> dict[str, Any]:
    return {
        "target": subject.target.name,
        "task": subject.target.task,
        "rows": rows,
        "columns": len(subject.schema.columns),
        "validation": validation,
        "metric": metric,
    }


def _place_for(settings: Settings) -> Place:
    """Where the user says, or else where the user's own program is logging."""
    mlflow = sys.modules.get("mlflow")
    theirs = mlflow.get_tracking_uri() if mlflow and mlflow.is_tracking_uri_set() else None
    place = Place.of(settings.tracking_uri or theirs, settings.experiment)
    active = mlflow.active_run() if mlflow else None
    if active and place.uri == Place.of(theirs, settings.experiment).uri:
        return Place(place.uri, place.experiment, active.info.run_id)
    return place
