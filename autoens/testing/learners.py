"""Checks that a learner keeps the contract, and has the traits that it declares."""

import contextlib
import copy
import math
import tempfile
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from autoens import archive
from autoens.plugin import Context, Learner, Params, Rows, Task, loss_on
from autoens.plugin.records import View
from autoens.registry import missing_requirement
from autoens.testing.expectations import (
    alike,
    as_stored,
    blaming,
    expect,
    expect_predictions,
    record_of,
    reloaded,
    run_checks,
    sampled_params,
    trying,
)
from autoens.testing.tables import contradicted, sample_rows

FEW_STAGES = 3


def check_learner(learner: Learner | str, *, allow_pickle: bool = False, trials: int = 2) -> None:
    """Fit the learner on small tables of each of its tasks, and test every trait that it declares.

    `trials` is how many random points of its space are fitted for each task.
    """
    record = record_of("learner", learner)
    with blaming(f"Learner '{record.name}' cannot be checked"):
        expect(missing_requirement(record) is None, f"it {missing_requirement(record)}.")
        expect(record.view in get_args(View), f"`view` must be one of {get_args(View)}.")

    def case_of(task: Task) -> Case:
        return Case(record, *copy.deepcopy(sample_rows(task, record.view)), allow_pickle, trials)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run_checks("Learner", record, CHECKS, case_of)


@dataclass
class Case:
    learner: Learner
    train: Rows
    valid: Rows
    allow_pickle: bool
    trials: int

    def fit(self, params: Params | None = None, train: Rows | None = None, **context: Any) -> Any:
        """Fit as the search does, but cheaply: at the least effort, and with few stages."""
        learner = self.learner
        least = learner.efforts[0] if learner.efforts else {}
        defaults: dict[str, Any] = {"valid": self.valid, "stages": FEW_STAGES if learner.stages else None}
        return learner.fit(
            {**(params or {}), **least, **learner.fixed}, train or self.train, Context(**defaults | context)
        )

    def predict(self, model: Any) -> np.ndarray:
        return expect_predictions(model.predict(self.valid.X), len(self.valid), self.valid.info.outputs)

    @cached_property
    def model(self) -> Any:
        return self.fit()

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.predict(self.model)


def describes_itself(case: Case) -> None:
    learner, info = case.learner, case.train.info
    reason = learner.declines(info)
    expect(reason is None or isinstance(reason, str), f"`declines` gave {reason!r}, not a reason or None.")
    expect(0 <= learner.priority(info) < math.inf, "`priority` must be a number from 0 up.")
    expect(learner.openings(info), "`openings` is empty. Give [{}] for the default parameters.")
    efforts = [as_stored(effort) for effort in learner.efforts]
    if learner.cost:
        costs = [learner.cost({**effort, **learner.fixed}, info) for effort in efforts]
        expect(costs == sorted(costs), f"`efforts` must come cheapest first, but they cost {costs}.")
        small, large = (learner.cost(learner.fixed, replace(info, rows=rows)) for rows in (100, 100_000))
        expect(
            0 < small <= large < math.inf,
            f"`cost` must be positive and grow with the rows, not {small} to {large}.",
        )


def learns_with_empty_params(case: Case) -> None:
    learner = case.learner
    model = learner.fit(
        learner.fixed, case.train, Context(case.valid, stages=learner.fixed.get(learner.stages or ""))
    )
    loss = loss_on(case.valid, case.predict(model))
    naive = loss_on(case.valid, np.tile(case.train.targets().mean(axis=0), (len(case.valid), 1)))
    if case.train.info.task == "regression":
        expect(loss < naive, f"its error, {loss:.3g}, is no better than that of the mean, {naive:.3g}.")
        return
    # Accuracy, because log loss would fail an honest learner for being sure of itself.
    accuracy = np.mean(case.predict(model).argmax(axis=1) == case.valid.y)
    chance = 1 / case.train.info.outputs
    expect(accuracy > chance + 0.1, f"its accuracy is {accuracy:.2f}. Are the columns in class order?")


def predicts_each_row_alone(case: Case) -> None:
    alone = case.model.predict(case.valid.X[1:2])
    expect(alike(alone, case.predicted[1:2]), "a row's prediction depends on the rows beside it.")


def follows_its_seed(case: Case) -> None:
    again = case.predict(case.fit())
    expect(alike(again, case.predicted), "one seed gave two models. Draw all randomness from `context.seed`.")
    if case.learner.randomised:
        other = case.predict(case.fit(seed=1))
        expect(not np.array_equal(other, again), "it declares randomised=True, but two seeds gave one model.")


def survives_saving(case: Case) -> None:
    loaded = reloaded(case.learner, case.model, case.allow_pickle)
    expect(alike(case.predict(loaded), case.predicted), "the loaded model predicts something else.")


def admits_to_holding_rows(case: Case) -> None:
    if case.learner.holds_rows or not isinstance(case.train.X, np.ndarray):
        return
    content = archive.pack(case.learner.state_of(case.model))
    if case.learner.view == "text":
        forms = [[text.encode() for text in case.train.X[:, 0]]]
    else:
        forms = [[row.tobytes() for row in case.train.X.astype(kind)] for kind in (np.float32, np.float64)]
    held = any(row in content for rows in forms for row in rows)
    expect(not held, "the saved model contains training rows. Declare holds_rows=True.")


def allows_for_an_absent_class(case: Case) -> None:
    if case.train.info.task == "multiclass":
        predicted = case.predict(case.fit(train=case.train.take(np.flatnonzero(case.train.y != 1))))
        last = predicted[case.valid.y == 2].mean(axis=0)
        expect(last[2] > last[1], "with class 1 absent from training, its column got class 2's probability.")


def honours_weights(case: Case) -> None:
    if not case.learner.weights:
        return
    # Every row comes twice, with opposite targets, so that only the weights say which to believe.
    count, outputs = len(case.train), case.train.info.outputs
    doubled = case.train.take(np.tile(np.arange(count), 2))
    y = np.concatenate([case.train.y, contradicted(case.train.y, outputs)])
    opposite = replace(case.valid, y=contradicted(case.valid.y, outputs))
    losses = []
    for weights, valid in (([1.99, 0.01], case.valid), ([0.01, 1.99], opposite)):
        model = case.fit(
            train=replace(doubled, y=y, weights=np.repeat(weights, count)),
            valid=None if case.learner.stages else valid,
        )
        losses.append(loss_on(case.valid, case.predict(model)))
    expect(losses[0] < losses[1], "it ignores `train.weights`. Use them, or declare weights=False.")


def refits_without_validation_rows(case: Case) -> None:
    grouped = replace(case.train, groups=np.arange(len(case.train)) // 3)
    case.predict(case.fit(train=grouped, valid=None))


def has_its_stages(case: Case) -> None:
    if not case.learner.stages:
        return
    model, counts = case.model, list(range(1, FEW_STAGES + 1))
    expect(model.stages == FEW_STAGES, f"`context.stages` was {FEW_STAGES}, and it trained {model.stages}.")
    staged = model.predict_stages(case.valid.X, counts)
    expect(len(staged) == len(counts), "`predict_stages` must give one prediction for each count.")
    expect(alike(staged[-1], case.predicted), "`predict_stages` at the last stage differs from `predict`.")
    expect(not np.array_equal(staged[0], staged[-1]), "every stage predicts the same.")
    for count in counts[:-1]:
        prefix = reloaded(case.learner, model.prefix(count), case.allow_pickle)
        expect(prefix.stages == count, f"`prefix({count})` has {prefix.stages} stages.")
        expect(
            alike(case.predict(prefix), staged[count - 1]),
            f"`prefix({count})` differs from `predict_stages`.",
        )
    expect(alike(case.predict(model), case.predicted), "`prefix` changed the model that it was called on.")


def stops_at_the_deadline(case: Case) -> None:
    asked = 100 if case.learner.stages else None
    model = case.fit(deadline=time.monotonic(), stages=asked)
    case.predict(model)
    expect(asked is None or model.stages < asked, "it trained on after its deadline. Ask `context.stopper`.")


def fits_its_configurations(case: Case) -> None:
    learner, info, space = case.learner, case.train.info, case.learner.space
    configurations = [as_stored(opening) for opening in learner.openings(info)]
    if space:
        configurations += sampled_params(lambda trial: space(trial, info), case.trials, seed=info.task)
    # One cache serves them all, as it does in a worker.
    kept: dict[Any, Any] = {}

    def cache(key: Any, build: Any) -> Any:
        return kept[key] if key in kept else kept.setdefault(key, build())

    for params in configurations:
        with trying(params):
            case.predict(case.fit(params, cache=cache))
    cached = case.predict(case.fit(cache=cache))
    expect(
        alike(cached, case.predicted),
        "earlier fits changed its result. Key `context.cache` by every parameter used.",
    )


def leaves_no_trace(case: Case) -> None:
    for used, pristine in zip(
        (case.train, case.valid), sample_rows(case.train.info.task, case.learner.view), strict=True
    ):
        expect(
            _contents(used) == _contents(pristine),
            "it changed the rows, which other fits share. Copy them first.",
        )
    written = [path.name for path in Path.cwd().iterdir()]
    expect(not written, f"it wrote {written} into the working directory.")


def _contents(rows: Rows) -> bytes:
    X = rows.X if isinstance(rows.X, np.ndarray) else rows.X.toarray()
    return repr(X.tolist()).encode() + rows.y.tobytes()


CHECKS = (
    describes_itself,
    learns_with_empty_params,
    predicts_each_row_alone,
    follows_its_seed,
    survives_saving,
    admits_to_holding_rows,
    allows_for_an_absent_class,
    honours_weights,
    refits_without_validation_rows,
    has_its_stages,
    stops_at_the_deadline,
    fits_its_configurations,
    leaves_no_trace,
)
