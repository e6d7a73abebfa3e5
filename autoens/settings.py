"""The user's settings for a run: checked, and as a model file stores them."""

import math
import numbers
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from autoens.decisions import Rule
from autoens.errors import InputError
from autoens.plugin import Task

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
