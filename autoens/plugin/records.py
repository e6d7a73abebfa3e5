"""The plugin contract: frozen records of plain functions, and what those functions return."""

# So that inspect.signature works on public names whose annotations only a type checker imports.
from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from autoens.plugin.context import Context
from autoens.plugin.rows import TASKS, Rows, TableInfo, Task

if TYPE_CHECKING:
    from optuna import Trial

    from autoens.plugin.blending import Loss

Params = Mapping[str, Any]
State = Any
"""Nested dicts and lists of JSON values, bytes, NumPy arrays and, as a last resort, other objects."""
View = Literal["native", "ordinal", "onehot", "dense", "sparse", "text"]


def fields_of(fitted: Any) -> dict[str, Any]:
    """A dataclass's fields, to save. Unlike `vars`, it leaves out what a `cached_property` has stored."""
    return {one.name: getattr(fitted, one.name) for one in fields(fitted)}


class Model(Protocol):
    """A fitted learner. If its record has `load`, it also has `save() -> State`."""

    def predict(self, X: Any) -> np.ndarray:
        """Rows x outputs: a probability for every class index, or one column of values."""


class StagedModel(Model, Protocol):
    """A model built in stages, of which every prefix is a model too."""

    @property
    def stages(self) -> int: ...

    def predict_stages(self, X: Any, counts: Sequence[int]) -> Sequence[np.ndarray]:
        """The prediction after each of these ascending stage counts, all between 1 and `stages`."""

    def prefix(self, count: int) -> StagedModel:
        """The model after its first `count` stages."""


class Blend(Protocol):
    """A fitted combiner. If its record has `load`, it also has `save() -> State`."""

    @property
    def weights(self) -> np.ndarray:
        """Each member's share. A member whose share is 0 is left out, and predicts zeros from then on."""

    def predict(self, members: np.ndarray) -> np.ndarray:
        """From members x rows x outputs to rows x outputs."""


@dataclass(frozen=True)
class Savable:
    """How the fitted objects of a learner or a combiner go into a file and come back."""

    load: Callable[[State], Any] | None = field(default=None, kw_only=True)
    """Rebuilds what the fitted object's `save()` returned. Without it, the object itself is stored."""

    def state_of(self, fitted: Any) -> State:
        return fitted.save() if self.load else fitted

    def restore(self, state: State) -> Any:
        return self.load(state) if self.load else state


@dataclass(frozen=True)
class Learner(Savable):
    name: str
    fit: Callable[[Params, Rows, Context], Model]
    """Must work with empty params."""
    space: Callable[[Trial, TableInfo], Params] | None = None
    openings: Callable[[TableInfo], Sequence[Params]] = lambda info: [{}]
    """Configurations to try before tuning, with the best gain per second first."""
    view: View = "dense"
    tasks: tuple[Task, ...] = TASKS
    requires: tuple[str, ...] = ()
    """Modules that `fit` imports. The learner is unavailable unless they are installed."""
    declines: Callable[[TableInfo], str | None] = lambda info: None
    """The reason, if there is one, why this table does not suit the learner."""
    cost: Callable[[Params, TableInfo], float] | None = None
    """Rough seconds for one fit on one core. The search corrects its scale from what it measures."""
    efforts: Sequence[Params] = ()
    """Settings that buy quality with time, cheapest first. The search takes the best that it can afford."""
    priority: Callable[[TableInfo], float] = lambda info: 0.5
    """The learner's claim on time before there is any evidence. A strong all-rounder has 1."""
    stages: Literal["boost_rounds", "bag_count", "epochs"] | None = None
    """What a stage is, if `fit` returns a `StagedModel`."""
    weights: bool = True
    """Whether `fit` honours row weights. If not, it is given rows drawn in proportion to them."""
    randomised: bool = False
    """Whether another seed gives another model. If not, replicas are fitted on random subsets."""
    refit: bool = False
    """Whether one fit on all rows needs no help from the fold models, even on a small table."""
    holds_rows: bool = False
    """Whether a fitted model contains training rows."""
    student: Params | None = None
    """If set, the configuration in which it can imitate a slow blend. It should train on `targets()`."""
    opt_in: bool = False
    """Whether the learner is left out unless the user names it."""
    fixed: Params = field(default_factory=dict)
    """Parameters that the user has set. They override openings, efforts and the space."""
    version: str = "1"
    """Raise this when `load` can no longer read what `save` wrote before."""


@dataclass(frozen=True)
class Wrapper:
    name: str
    wrap: Callable[[Learner], Learner]
    """Makes a learner from a base learner. The registry gives it its name, such as `bag(linear)`."""
    automatic: bool = False
    """Whether the search tries it, unasked, on promising members that have no stages of their own."""


@dataclass(frozen=True)
class Combiner(Savable):
    name: str
    fit: Callable[[Params, np.ndarray, np.ndarray, np.ndarray | None, Loss], Blend]
    """`fit(params, oof, y, weights, loss)`, where `oof` is members x rows x outputs."""
    space: Callable[[Trial, Sequence[str]], Params] | None = None
    """`space(trial, names)`, with a name for each member that stays the same from trial to trial."""
    opening: Params = field(default_factory=dict)
    """Values for the space's parameters, to try before tuning them."""
    priority: float = 0.5
    """The two combiners with the highest priority are tried first, and in the most ways."""
    tasks: tuple[Task, ...] = TASKS
    opt_in: bool = False
    fixed: Params = field(default_factory=dict)


@dataclass(frozen=True)
class Metric:
    name: str
    score: Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]
    """`score(y, predicted, weights)`. With two classes, index 1 is the positive one."""
    direction: Literal["maximize", "minimize"]
    reads: Literal["labels", "ranks", "probabilities", "values"]
    """Labels are class indices, and values a vector. Ranks and probabilities are rows x classes."""
    tasks: tuple[Task, ...] = TASKS
    absolute: bool = False
    """For regression: whether the metric is closer to absolute error than to squared error."""
