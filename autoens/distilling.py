"""A quick learner that imitates a slow blend, on many more rows than the table has.

The teachers are fitted inside each fit, so a student is validated and refitted like any other trial.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypedDict

import numpy as np

from autoens import registry
from autoens.data.table import Table
from autoens.data.views import Views
from autoens.errors import InputError
from autoens.plugin import Context, Learner, Model, Params, Rows, State, log_probabilities, softmax

NEIGHBOURS = 10
NEAR_SWAPS, FAR_SWAPS = 0.5, 0.2
"""The share of its cells that a made-up row takes from a neighbour, or else from any row."""
PROBABILITY_FLOOR = 1e-3
FOLD_SHARE = 1 / 3
"""Of the made-up rows, for a fold's student. Under a tight limit, only the refit predicts."""


class Teacher(TypedDict):
    learner: str
    params: dict[str, Any]
    stages: int | None
    weight: float


@dataclass(frozen=True, kw_only=True)
class Distilled(Learner):
    """Its parameters are `teachers` and `made_up_rows`, and any others go to the base."""

    base: Learner

    @classmethod
    def of(cls, base: Learner, given: Sequence[Learner] = ()) -> Distilled:
        """A teacher is found by its name: among the `given` learners, and then the installed ones."""
        return cls(
            f"distil({base.name})",
            partial(_fit, base, {learner.name: learner for learner in given}),
            view="native",
            tasks=base.tasks,
            requires=base.requires,
            randomised=True,
            holds_rows=base.holds_rows,
            version=base.version,
            load=partial(Student.load, base),
            base=base,
        )


@dataclass(frozen=True)
class Student:
    base: Learner
    views: Views
    model: Model

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(self.views.transform(_table(X, self.views.native_levels))[self.base.view])

    def save(self) -> State:
        return {"views": self.views.save(), "model": self.base.state_of(self.model)}

    @classmethod
    def load(cls, base: Learner, state: State) -> Student:
        return cls(base, Views.load(state["views"]), base.restore(state["model"]))


@dataclass(frozen=True)
class TaughtRows(Rows):
    """Their targets are the teachers' probabilities, and `y` is a draw from those."""

    probabilities: np.ndarray = field(kw_only=True)

    def targets(self) -> np.ndarray:
        return self.probabilities


def _fit(base: Learner, given: dict[str, Learner], params: Params, train: Rows, context: Context) -> Student:
    own, random = dict(params), np.random.default_rng(context.seed)
    teachers, count = own.pop("teachers"), own.pop("made_up_rows")
    count = count if context.valid is None else math.ceil(FOLD_SHARE * count)
    learners = [given.get(one["learner"]) or _installed(one["learner"]) for one in teachers]
    names = {"dense", base.view, *(learner.view for learner in learners)}
    views, real = Views.fit_transform(_table(train.X, train.info.levels), names)
    made_up = views.transform(_table(made_up_rows(train, real["dense"], count, random), train.info.levels))

    outputs = []
    for index, (learner, teacher) in enumerate(zip(learners, teachers, strict=True)):
        rows = replace(
            train, X=real[learner.view], info=replace(train.info, levels=views.levels(learner.view))
        )
        model = _finished(learner, teacher["params"], teacher["stages"], rows, context.for_base(index))
        outputs.append(model.predict(made_up[learner.view]))

    info = replace(train.info, rows=count, levels=views.levels(base.view))
    shares, X = [teacher["weight"] for teacher in teachers], made_up[base.view]
    if info.task == "regression":
        lesson = Rows(X, np.average(outputs, axis=0, weights=shares)[:, 0], info)
    else:
        taught = softmax(np.average(log_probabilities(np.array(outputs), PROBABILITY_FLOOR), 0, shares))
        lesson = TaughtRows(X, random.multinomial(1, taught).argmax(axis=1), info, probabilities=taught)
    stages = {**own, **base.fixed}.get(base.stages or "")
    return Student(
        base, views.only([base.view]), _finished(base, own, stages, lesson, context.for_base(len(teachers)))
    )


def made_up_rows(train: Rows, dense: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Training rows, drawn by weight, each with some cells of another row."""
    from sklearn.neighbors import NearestNeighbors

    chances = None if train.weights is None else train.weights / train.weights.sum()
    rows, strangers = random.choice(len(train), (2, count), p=chances)
    nearest = (
        NearestNeighbors().fit(dense).kneighbors(dense, min(NEIGHBOURS, len(train)), return_distance=False)
    )
    near = random.random(count) < 0.5
    donors = np.where(near, nearest[rows, random.integers(nearest.shape[1], size=count)], strangers)
    swapped = random.random((count, train.info.columns)) < np.where(near, NEAR_SWAPS, FAR_SWAPS)[:, None]
    return np.where(swapped, train.X[donors], train.X[rows])


def _finished(learner: Learner, params: Params, stages: int | None, rows: Rows, context: Context) -> Model:
    """A model that is cut short would spoil the lesson, and in a refit no score would show it."""
    if context.seconds_left <= 0:
        raise TimeoutError("the lesson ran out of time")
    rows = rows if learner.weights else rows.without_weights(context.seed)
    model: Any = learner.fit(
        {**params, **learner.fixed}, rows, replace(context, stages=stages, deadline=math.inf)
    )
    return model.prefix(model.stages) if learner.stages else model


def _installed(name: str) -> Learner:
    try:
        return registry.installed().resolve("learner", name)
    except InputError:
        raise InputError(
            f"The teacher '{name}' is not installed. Install it, or pass it with set_params(learners=[...])."
        ) from None


def _table(X: np.ndarray, levels: tuple[int, ...]) -> Table:
    return Table(X, levels, np.empty((len(X), 0), object))
