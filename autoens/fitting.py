"""What a worker does: it turns a job into a result. A failure is a result too."""

import importlib
import math
import time
import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from autoens import archive
from autoens.plugin import Context, Learner, Params, Rows, stage_grid
from autoens.timing import Timed, time_rows

CACHE_BYTES = 400e6
PREDICTION_CELLS = 10_000_000
REPLICA_FRACTION = 0.8
TIMING_SHARE = 0.01
"""How long rows are timed for, as a share of the fit's own time."""


@dataclass(frozen=True)
class Workload:
    """What a worker is given once: all rows in each view, and the (train, valid) rows of each fold."""

    views: dict[str, Rows]
    folds: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Job:
    learner: Learner
    params: Params
    fold: int | None
    """None for a refit on all rows."""
    seed: int
    seconds: float = math.inf
    replica: int = 0
    fraction: float = 1.0
    """The share of the training rows that there is time for."""
    stages: int | None = None


@dataclass(frozen=True)
class Result:
    seconds: float
    error: str | None = None
    model: bytes = b""
    stages: list[int] = field(default_factory=list)
    predictions: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Stages x validation rows x outputs."""
    one_row: Timed = field(default=Timed(0.0))
    """The time to predict one row alone."""
    batch_seconds: float = 0.0
    """The time per row to predict many."""


class Fitter:
    def __init__(self, workload: Workload, memory: float = math.inf) -> None:
        self._workload, self._cache_bytes = workload, min(CACHE_BYTES, memory / 4)
        self._cache: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def run(self, job: Job) -> Result:
        started = time.monotonic()
        try:
            for module in job.learner.requires:
                importlib.import_module(module)
            started = time.monotonic()  # Imports are paid once, so they are no part of a fit's cost.
            with warnings.catch_warnings(action="ignore"):
                result = self._fit(job, started)
        except (Exception, SystemExit) as error:
            return Result(time.monotonic() - started, error=f"{type(error).__name__}: {error}")
        return replace(result, seconds=time.monotonic() - started)

    def _fit(self, job: Job, started: float) -> Result:
        learner = job.learner
        train, valid = self._rows(job)
        # Rows drawn by seed never come again, so nothing built from them is worth keeping.
        context = Context(valid, job.seed, deadline=started + job.seconds, stages=job.stages)
        if job.replica and not learner.randomised:
            train = train.sample(REPLICA_FRACTION, job.seed)
        elif train.weights is None or learner.weights:
            scope = (learner.name, job.fold, job.fraction)
            size = 4 * train.X.size
            context = replace(context, cache=lambda key, build: self._cached((scope, key), build, size))
        if not learner.weights:
            train = train.without_weights(job.seed)
        model: Any = learner.fit({**job.params, **learner.fixed}, train, context)
        result = Result(0.0, model=archive.pack(learner.state_of(model)))
        if valid is None:
            return result
        result = _with_predictions(result, model, learner, valid)
        allowed = TIMING_SHARE * (time.monotonic() - started)
        rows = (valid.X[row : row + 1] for row in range(len(valid)))
        return replace(result, one_row=time_rows(model.predict, rows, allowed))

    def _rows(self, job: Job) -> tuple[Rows, Rows | None]:
        rows, valid = self._workload.views[job.learner.view], None
        if job.fold is not None:
            train_rows, valid_rows = self._workload.folds[job.fold]
            valid = rows.take(valid_rows)
        else:
            train_rows = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(rows.weights)
        if job.fraction < 1:
            # The row numbers stand in for X, so that only the sampled rows are ever copied.
            train_rows = replace(rows, X=np.arange(len(rows))).take(train_rows).sample(job.fraction, seed=0).X
        return rows.take(train_rows), valid

    def _cached(self, key: Hashable, build: Callable[[], Any], size: int) -> Any:
        if key not in self._cache:
            while self._cache and size + sum(held for _, held in self._cache.values()) > self._cache_bytes:
                self._cache.popitem(last=False)
            self._cache[key] = (build(), size)
        self._cache.move_to_end(key)
        return self._cache[key][0]


def _with_predictions(result: Result, model: Any, learner: Learner, valid: Rows) -> Result:
    shape = (len(valid), valid.info.outputs)
    started = time.perf_counter()
    if learner.stages:
        stages = stage_grid(model.stages)[-max(2, PREDICTION_CELLS // math.prod(shape)) :]
        predictions = np.asarray(model.predict_stages(valid.X, stages))
    else:
        stages, predictions = [1], np.asarray(model.predict(valid.X))[None]
    batch_seconds = (time.perf_counter() - started) / len(valid)

    if predictions.shape[1:] != shape:
        raise ValueError(f"predict gave shape {predictions.shape[1:]}, not rows x outputs {shape}")
    if not np.isfinite(predictions).all():
        raise ValueError("predict gave NaN or infinite values")
    if valid.info.task != "regression":
        predictions = predictions.astype(np.float32)
        if predictions.min() < 0 or not np.allclose(predictions[-1].sum(axis=1), 1, atol=1e-3):
            raise ValueError("predict gave values that are not probabilities")
    return replace(result, stages=stages, predictions=predictions, batch_seconds=batch_seconds)
