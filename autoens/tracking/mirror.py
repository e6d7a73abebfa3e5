"""Writes a run to MLflow: a parent run, a child run for each trial, and the model. Doing so twice adds nothing."""

from __future__ import annotations

import importlib.metadata
import json
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import LoggedModelOutput, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ParamSchema, ParamSpec

from autoens.summary import Summary, Trial
from autoens.tracking import database
from autoens.tracking.place import Place

RUN_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "stopped": "KILLED", "failed": "FAILED"}
PARENT = "mlflow.parentRunId"


class Mirror:
    run_id: str | None = None

    def begin(self, place: Place, key: str, fingerprint: str, params: Mapping[str, Any]) -> None:
        if place.database:
            database.prepare(place.database)
        self._client = mlflow.MlflowClient(place.uri)
        self._metric = _key(params["metric"])
        self._experiment = self._experiment_id(place)
        parent = next(self._search(f"tags.`autoens.key` = '{key}'"), None)
        children = list(self._search(f"tags.`autoens.trial_of` = '{key}'")) if parent else []
        self._children = {int(run.data.tags["trial"]): run for run in children}
        self._logged = {number for number, run in self._children.items() if run.info.status != "RUNNING"}
        tags = {"autoens.key": key, "data_fingerprint": fingerprint} | (
            {PARENT: place.under_run} if place.under_run else {}
        )
        parent = parent or self._client.create_run(
            self._experiment, tags=tags, run_name=f"{params['target']} by {params['metric']}"
        )
        self.run_id, self._key = parent.info.run_id, key
        # MLflow refuses a second value for a parameter, so what a later session changes becomes a tag.
        new = {param.key: param for param in _params(params)}
        changed = [
            RunTag(f"latest.{name}", new[name].value)
            for name, old in parent.data.params.items()
            if name in new and new[name].value != old
        ]
        self._client.log_batch(
            self.run_id, params=[new[name] for name in new.keys() - parent.data.params.keys()], tags=changed
        )

    def log_trial(self, trial: Trial) -> None:
        if trial.number in self._logged:
            return
        tags = {
            PARENT: self.run_id,
            "autoens.trial_of": self._key,
            "trial": trial.number,
            "learner": trial.learner,
            "status": trial.status,
        }
        tags |= {"note": trial.note[:4000]} if trial.note else {}
        started = int((time.time() - trial.seconds) * 1000)
        name = f"{trial.number:03} {trial.learner}"[:200]
        run = self._children.get(trial.number) or self._client.create_run(
            self._experiment, started, tags, name
        )
        self._children[trial.number] = run
        metrics = _metrics({self._metric: trial.score, "score": trial.score, "seconds": trial.seconds})
        metrics += [_metrics({"fold_score": score}, fold)[0] for fold, score in enumerate(trial.fold_scores)]
        self._client.log_batch(run.info.run_id, metrics, _params({"learner": trial.learner, **trial.params}))
        self._client.set_terminated(run.info.run_id, RUN_STATUS[trial.status])
        self._logged.add(trial.number)

    def finish(self, summary: Summary, model_file: Path) -> None:
        assert self.run_id
        for trial in summary.trials:
            self.log_trial(trial)
        results = {self._metric: summary.score, "score": summary.score, "seconds": summary.seconds}
        results |= {
            "baseline_score": summary.baseline_score,
            "best_single_score": summary.trial(summary.best_single).score,
        }
        self._client.log_batch(self.run_id, _metrics(results) + list(_best_over_time(summary)))
        self._client.log_text(self.run_id, summary.leaderboard().to_csv(index=False), "leaderboard.csv")
        self._client.log_text(
            self.run_id, json.dumps(asdict(summary.recipe), indent=2, default=repr), "recipe.json"
        )
        self._log_model(model_file)
        self._client.set_terminated(self.run_id)

    def fail(self, reason: str) -> None:
        assert self.run_id
        self._client.set_tag(self.run_id, "note", reason[:4000])
        self._client.set_terminated(self.run_id, "FAILED")

    def _log_model(self, model_file: Path) -> None:
        assert self.run_id
        logged = self._client.create_logged_model(self._experiment, "ensemble", source_run_id=self.run_id)
        with tempfile.TemporaryDirectory() as scratch:
            folder = str(Path(scratch, "model"))
            mlflow.pyfunc.save_model(
                folder,
                loader_module="autoens.tracking.pyfunc",
                data_path=str(model_file),
                mlflow_model=mlflow.models.Model(run_id=self.run_id, model_id=logged.model_id),
                signature=ModelSignature(params=ParamSchema([ParamSpec("probabilities", "boolean", False)])),
                pip_requirements=[f"autoens=={importlib.metadata.version('autoens')}"],
            )
            self._client.log_model_artifacts(logged.model_id, folder)
        self._client.finalize_logged_model(logged.model_id, "READY")
        self._client.log_outputs(self.run_id, [LoggedModelOutput(logged.model_id, step=0)])
        self._client.set_tag(self.run_id, "model_uri", logged.model_uri)

    def _experiment_id(self, place: Place) -> str:
        if place.under_run:
            return self._client.get_run(place.under_run).info.experiment_id
        if not self._client.get_experiment_by_name(place.experiment):
            # MLflow would put artifacts under the working directory, wherever the database is.
            artifacts = (
                (place.database.parent / "mlruns" / _key(place.experiment)).as_uri()
                if place.database
                else None
            )
            try:
                return self._client.create_experiment(place.experiment, artifacts)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another search got there first.
                    raise
        experiment = self._client.get_experiment_by_name(place.experiment)
        assert experiment
        if experiment.lifecycle_stage == "deleted":
            raise MlflowException(
                f"the experiment '{place.experiment}' is deleted. Restore it, or name another"
            )
        return experiment.experiment_id

    def _search(self, condition: str) -> Iterator[Run]:
        page = self._client.search_runs([self._experiment], condition)
        yield from page
        while page.token:
            page = self._client.search_runs([self._experiment], condition, page_token=page.token)
            yield from page


def _best_over_time(summary: Summary) -> Iterator[Metric]:
    """The best blend's score, with milliseconds since the start as the step."""
    for trial in summary.trials:
        yield from _metrics({"best_score": trial.ensemble_score}, round(1000 * trial.elapsed))


def _key(name: object) -> str:
    return re.sub(r"[^\w \-]", "_", str(name))[:200] or "_"


def _params(values: Mapping[str, Any]) -> list[Param]:
    return list({_key(name): Param(_key(name), str(value)[:6000]) for name, value in values.items()}.values())


def _metrics(values: Mapping[str, float | None], step: int = 0) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step) for name, value in values.items() if value is not None]
