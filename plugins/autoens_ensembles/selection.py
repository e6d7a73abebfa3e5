"""Feature selection by tree importance. It is part of the fit, so each fold selects from its own rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import Context, Learner, Params, Rows, State, TableInfo, read_settings
from autoens_ensembles import wrapping

if TYPE_CHECKING:
    from optuna import Trial

PROBE_TREES = 40
PROBE_ROWS = 5000


@dataclass(frozen=True)
class Settings:
    select_fraction: float = 0.5
    select_count: int | None = None
    """A number of columns, which overrides the fraction."""


@dataclass(frozen=True)
class Selected:
    """A model of some columns. It has stages if that model does."""

    base: Learner
    columns: np.ndarray
    model: Any

    @property
    def stages(self) -> int:
        return self.model.stages

    def predict(self, X: Any) -> np.ndarray:
        return self.model.predict(X[:, self.columns])

    def predict_stages(self, X: Any, counts: Sequence[int]) -> Sequence[np.ndarray]:
        return self.model.predict_stages(X[:, self.columns], counts)

    def prefix(self, count: int) -> Selected:
        return replace(self, model=self.model.prefix(count))

    def save(self) -> State:
        return {"columns": self.columns, "model": self.base.state_of(self.model)}

    @classmethod
    def load(cls, base: Learner, state: State) -> Selected:
        return cls(base, state["columns"], base.restore(state["model"]))


def fit(base: Learner, params: Params, train: Rows, context: Context) -> Selected:
    own, base_params = wrapping.split_params(base, "select", params)
    settings = read_settings(Settings, own)
    ranking = context.cache("select", lambda: _rank_columns(train, context.threads))
    count = max(1, settings.select_count or math.ceil(settings.select_fraction * len(ranking)))
    columns = np.sort(ranking[:count])
    narrowed = replace(
        context,
        valid=context.valid and _narrow(context.valid, columns),
        stages=context.stages or base_params.get(base.stages or ""),
        cache=lambda key, build: context.cache(("select", count, key), build),
    )
    return Selected(base, columns, base.fit(base_params, _narrow(train, columns), narrowed))


def _rank_columns(train: Rows, threads: int) -> np.ndarray:
    """The columns, most important first. The seed is constant, so that every trial can share the result."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    train = train.at_most(PROBE_ROWS, seed=0)
    forest = RandomForestRegressor if train.info.task == "regression" else RandomForestClassifier
    probe = forest(PROBE_TREES, max_features="sqrt", min_samples_leaf=3, n_jobs=threads, random_state=0)
    return np.argsort(-probe.fit(train.X, train.y, train.weights).feature_importances_, kind="stable")


def _narrow(rows: Rows, columns: np.ndarray) -> Rows:
    levels = tuple(rows.info.levels[column] for column in columns)
    return replace(rows, X=rows.X[:, columns], info=replace(rows.info, levels=levels))


def space(trial: Trial, info: TableInfo) -> Params:
    return {"select_fraction": trial.suggest_float("select_fraction", 0.05, 1.0)}


def wrap(base: Learner) -> Learner:
    def declines(info: TableInfo) -> str | None:
        return "trees cannot rank columns of raw text" if base.view == "text" else base.declines(info)

    return wrapping.derive(
        base,
        "select",
        space,
        {"select_fraction": Settings.select_fraction},
        fits=lambda params: 1,
        fit=partial(fit, base),
        load=partial(Selected.load, base),
        requires=(*base.requires, "sklearn.ensemble"),
        declines=declines,
        weights=base.weights,
    )
