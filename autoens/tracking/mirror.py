"""Writes a run to MLflow: a parent run, a child run for each trial, and the model. Twice adds nothing."""

import hashlib
import json
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import LoggedModel, LoggedModelOutput, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from autoens.report.page import Report
from autoens.summary import RECIPE, Summary, Trial
from autoens.tracking import database, packaging
from autoens.tracking.place import Place

RUN_STATUS = {"complete": "FINISHED", "pruned": "KILLED", "stopped": "KILLED", "failed": "FAILED"}
PARENT = "mlflow.parentRunId"
RESULT = "autoens.result"
# Without this, MLflow's pages have to guess whether an experiment holds runs or traces.
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}


class Mirror:
    run_id: str | None = None

    def begin(self, place: Place, key: str, fingerprint: str, params: Mapping[str, Any]) -> None:
        if place.database:
            database.prepare(place.database)
        mlflow.set_tracking_uri(place.uri)  # The registry finds a model by this, and not by its client's.
        self._client = mlflow.MlflowClient()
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
        self._result, self._register_as = parent.data.tags.get(RESULT), params.get("register_as")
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
            "trial": str(trial.number),
            "learner": trial.learner,
            "status": trial.status,
        }
        tags |= {"note": trial.note[:4000]} if trial.note else {}
        started = int((time.time() - trial.seconds) * 1000)
        run = self._children.get(trial.number) or self._client.create_run(
            self._experiment, started, tags, _run_name(trial)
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
        # A run that goes on in its folder ends again, with more trials and another model.
        result = hashlib.sha256(
            f"{len(summary.trials)} {summary.score} {summary.recipe}".encode()
        ).hexdigest()[:16]
        if result != self._result:
            self._log_results(summary, model_file, result)
            self._result = result
        self._client.set_terminated(self.run_id)

    def fail(self, reason: str) -> None:
        assert self.run_id
        self._client.set_tag(self.run_id, "note", reason[:4000])
        self._client.set_terminated(self.run_id, "FAILED")

    def _log_results(self, summary: Summary, model_file: Path, result: str) -> None:
        assert self.run_id
        model = self._log_model(model_file, result)
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in _documents(replace(summary, run_id=self.run_id)):
                Path(scratch, name).write_text(text, encoding="utf-8")
            self._client.log_artifacts(self.run_id, scratch)
        tags = {RESULT: result, "model_uri": model.model_uri, "recipe": _recipe_line(summary)}
        if self._register_as:
            tags["registered_as"] = self._register(model, self._register_as)
        others = {
            "score": summary.score,
            "seconds": summary.seconds,
            "baseline_score": summary.baseline_score,
            "best_single_score": summary.trial(summary.best_single).score,
        }
        metrics = _metrics({self._metric: summary.score}, model_id=model.model_id) + _metrics(others)
        metrics += _best_over_time(summary)
        self._client.log_batch(self.run_id, metrics, tags=[RunTag(*tag) for tag in tags.items()])

    def _log_model(self, model_file: Path, result: str) -> LoggedModel:
        """An attempt that a fault cut short is taken up again."""
        assert self.run_id
        tags = {RESULT: f"{self._key}-{result}"}
        begun = self._client.search_logged_models([self._experiment], f"tags.`{RESULT}` = '{tags[RESULT]}'")
        model = (
            begun or [self._client.create_logged_model(self._experiment, "ensemble", self.run_id, tags)]
        )[0]
        if model.status != "READY":
            with tempfile.TemporaryDirectory() as scratch:
                packaging.save_model(model_file, Path(scratch, "model"), self.run_id, model.model_id)
                self._client.log_model_artifacts(model.model_id, str(Path(scratch, "model")))
            self._client.log_outputs(self.run_id, [LoggedModelOutput(model.model_id, step=0)])
            self._client.finalize_logged_model(model.model_id, "READY")
        return model

    def _register(self, model: LoggedModel, name: str) -> str:
        with _unless_it_exists():
            self._client.create_registered_model(name)
        earlier = self._client.search_model_versions(f"run_id = '{self.run_id}'")
        version = next(
            (one for one in earlier if (one.name, one.source) == (name, model.model_uri)), None
        ) or self._client.create_model_version(name, model.model_uri, self.run_id, model_id=model.model_id)
        return f"models:/{name}/{version.version}"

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
            with _unless_it_exists():  # Another search may get there first.
                return self._client.create_experiment(place.experiment, artifacts, EXPERIMENT_TAGS)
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


@contextmanager
def _unless_it_exists() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


def _run_name(trial: Trial) -> str:
    """The number comes first, so that names sort in the order of the trials."""
    name = f"{trial.number:03} {trial.learner}"
    if trial.learner == RECIPE and trial.params:
        name += f": {trial.params['combiner']} of {len(trial.params['members'])}"
    return name[:200]


def _recipe_line(summary: Summary) -> str:
    members = " + ".join(f"{member.weight:.2f} {member.name}" for member in summary.recipe.members)
    return f"{summary.recipe.combiner}: {members}"[:4000]


def _documents(summary: Summary) -> Iterator[tuple[str, str]]:
    yield "leaderboard.csv", summary.leaderboard().to_csv(index=False)
    yield "recipe.json", json.dumps(asdict(summary.recipe), indent=2, default=repr)
    if summary.subject:
        yield "report.html", Report.of(summary).html


def _best_over_time(summary: Summary) -> Iterator[Metric]:
    """The best blend's score, with milliseconds since the start as the step."""
    for trial in summary.trials:
        yield from _metrics({"best_score": trial.ensemble_score}, round(1000 * trial.elapsed))


def _key(name: object) -> str:
    return re.sub(r"[^\w \-]", "_", str(name))[:200] or "_"


def _params(values: Mapping[str, Any]) -> list[Param]:
    return list({_key(name): Param(_key(name), str(value)[:6000]) for name, value in values.items()}.values())


def _metrics(values: Mapping[str, float | None], step: int = 0, model_id: str | None = None) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, value, now, step, model_id) for name, value in values.items() if value is not None]
