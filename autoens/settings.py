"""The user's settings for a run, checked, and the learners and combiners that they come to."""

from __future__ import annotations

import math
import numbers
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from autoens import registry
from autoens.decisions import Rule
from autoens.errors import InputError
from autoens.plugin import Combiner, Learner, TableInfo, Task, from_sklearn

OBJECT = "$object"
"""In stored settings, marks the name of a Python object, which could be mistaken for a plugin's."""
MODEL_NAME = re.compile(r"[^/:\s][^/:]*")


@dataclass(frozen=True)
class Settings:
    time_budget: float | None = 60
    max_trials: int | None = None
    metric: Any = None
    learners: Sequence[Any] | None = None
    combiners: Sequence[Any] | None = None
    cv: Any = None
    roles: Mapping[str, str] | None = None
    positive: Any = None
    threshold: Any = None
    n_jobs: int | None = None
    scheduler: Any = None
    random_state: Any = None
    tracking: bool = True
    tracking_uri: str | None = None
    experiment: str = "autoens"
    register_as: str | None = None
    run_dir: str | Path | None = None
    max_latency_ms: float | None = None
    verbose: int | None = None

    def __post_init__(self) -> None:
        if self.time_budget is None and self.max_trials is None:
            raise InputError("With no time_budget, set max_trials, or the search would never end.")
        for name, kind in (
            ("time_budget", numbers.Real),
            ("max_trials", numbers.Integral),
            ("max_latency_ms", numbers.Real),
        ):
            value: Any = getattr(self, name)
            if value is not None and not (isinstance(value, kind) and 0 < float(value) < math.inf):
                raise InputError(
                    f"{name} must be a {'whole ' * (kind is numbers.Integral)}number above 0, not {value!r}."
                )
        if not isinstance(self.n_jobs, numbers.Integral | None):
            raise InputError(f"n_jobs must be a whole number, not {self.n_jobs!r}.")
        seed = self.random_state
        is_number = isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**32
        if not (is_number or isinstance(seed, np.random.RandomState | None)):
            raise InputError(f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
        if not isinstance(self.roles, Mapping | None):
            raise InputError(f"roles must be like {{'postcode': 'category'}}, not {self.roles!r}.")
        if self.register_as is not None:
            if not self.tracking:
                raise InputError("Registering a model needs MLflow tracking, which is turned off.")
            if not (isinstance(self.register_as, str) and MODEL_NAME.fullmatch(self.register_as)):
                raise InputError(
                    f"Cannot register a model as {self.register_as!r}. Give a name without / or :."
                )

    def to_json(self) -> dict[str, Any]:
        """The settings as they can be shown and stored. Python objects go by their names."""
        # A tracking URI can hold a password, and the paths mean nothing on another machine.
        private = ("tracking_uri", "scheduler", "run_dir")
        shown = {name: value for name, value in vars(self).items() if name not in private}
        if isinstance(self.cv, list | tuple):
            shown["cv"] = {OBJECT: f"{len(self.cv)} given folds"}
        return _plain(shown)

    @classmethod
    def restorable(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the stored settings that a name is enough for."""
        known = {field.name for field in fields(cls)}
        return {name: one for name, one in stored.items() if name in known and not _names_an_object(one)}

    def chosen_rule(self, task: Task) -> Rule | None:
        if self.threshold is None:
            return None
        if task != "binary":
            raise InputError(f"A threshold needs two classes, but the target is {task}.")
        return Rule.of(self.threshold)

    def chosen_learners(self, task: Task) -> list[Learner]:
        if self.learners is None:
            usable = (learner for learner in registry.installed().all("learner") if task in learner.tasks)
            return [
                learner for learner in usable if not (learner.opt_in or registry.missing_requirement(learner))
            ]
        learners = _distinct("learner", [_as_learner(given, task) for given in _listed(self.learners)], task)
        for learner in learners:
            if missing := registry.missing_requirement(learner):
                raise InputError(f"Learner '{learner.name}' {missing}.")
        return learners

    def chosen_combiners(self, task: Task) -> list[Combiner]:
        installed = registry.installed()
        if self.combiners is None:
            return [
                combiner
                for combiner in installed.all("combiner")
                if task in combiner.tasks and not combiner.opt_in
            ]
        given = _listed(self.combiners)
        return _distinct(
            "combiner",
            [one if isinstance(one, Combiner) else installed.resolve("combiner", str(one)) for one in given],
            task,
        )

    def suited(
        self, learners: Sequence[Learner], infos: Mapping[str, TableInfo]
    ) -> tuple[list[Learner], list[str]]:
        """The learners that accept this table, and a note on each of the others."""
        reasons = {learner.name: learner.declines(infos[learner.view]) for learner in learners}
        notes = [f"Learner '{name}' skipped: {reason}." for name, reason in reasons.items() if reason]
        if len(notes) == len(learners):
            raise InputError(" ".join(["No learner accepts this table.", *notes]))
        return [learner for learner in learners if not reasons[learner.name]], notes


def automatic_wrappings(learners: Sequence[Learner]) -> dict[str, list[Learner]]:
    """For each learner that has no stages, the forms with stages that the search may try unasked."""
    wrappers = [wrapper for wrapper in registry.installed().all("wrapper") if wrapper.automatic]
    return {
        learner.name: [registry.Wrapped.of(wrapper, learner) for wrapper in wrappers]
        for learner in learners
        if not learner.stages
    }


def _as_learner(given: Any, task: Task) -> Learner:
    """From a name, a record, a scikit-learn estimator, or a pair of an estimator and its space."""
    if isinstance(given, Learner):
        return given
    if isinstance(given, str):
        return registry.installed().resolve("learner", given)
    estimator, space = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        raise InputError(f"A learner must be a name, a Learner or a scikit-learn estimator, not {given!r}.")
    from sklearn.base import is_classifier

    role = "classifier" if is_classifier(estimator) else "regressor"
    return from_sklearn(" ".join(repr(estimator).split()), **{role: estimator}, space=space)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _distinct(kind: str, records: list[Any], task: Task) -> list[Any]:
    names = [record.name for record in records]
    if not records:
        raise InputError(f"Name at least one {kind}.")
    for record in records:
        if names.count(record.name) > 1:
            raise InputError(f"The {kind} '{record.name}' is given twice.")
        if task not in record.tasks:
            raise InputError(f"The {kind} '{record.name}' does not apply to a {task} target.")
    return records


def stored_metric(stored: Mapping[str, Any]) -> str | None:
    """The name of a saved model's metric, or None for the task's default."""
    if not _names_an_object(stored["metric"]):
        return stored["metric"]
    warnings.warn(
        f"The model was tuned for a custom metric, '{stored['metric'][OBJECT]}', which its file does not "
        "hold. This score is by the task's default metric. Give a metric to choose another.",
        stacklevel=4,
    )
    return None


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bool | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    function = getattr(value, "_score_func", value)
    return {OBJECT: str(getattr(value, "name", None) or getattr(function, "__name__", type(value).__name__))}


def _names_an_object(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_names_an_object, value))
    return isinstance(value, dict) and OBJECT in value
