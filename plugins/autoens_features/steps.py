"""Puts a step that changes the columns in front of a learner, with searched options of its own."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import Context, Learner, Model, Params, Rows, State, TableInfo, read_settings

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROWS, MOST_COLUMNS = 100_000, 200


def is_modest(info: TableInfo) -> bool:
    """On a larger table, a step costs more than it gives."""
    return info.rows <= MOST_ROWS and info.columns <= MOST_COLUMNS


@dataclass(frozen=True)
class Step:
    name: str
    options: type
    """A dataclass."""
    offered: Callable[[TableInfo], dict[str, list[Any]]]
    """The choices that suit a table. The first of each is the default."""
    fit: Callable[[Any, Params, Rows, Context], tuple[Any, np.ndarray] | None]
    """From the options and the learner's parameters: a transformer and the training rows' columns, or None
    if there is nothing to do."""
    load: Callable[[State], Any]

    def split(self, params: Params) -> tuple[Any, Params]:
        """The step's options, and the learner's parameters."""
        names = asdict(self.options())
        options: Any = read_settings(self.options, {name: params[name] for name in names if name in params})
        return options, {name: value for name, value in params.items() if name not in names}


@dataclass(frozen=True)
class SteppedModel:
    name: str
    transformer: Any
    model: Any

    @property
    def stages(self) -> int:
        return self.model.stages

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(self.transformer.transform(X))

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        return self.model.predict_stages(self.transformer.transform(X), counts)

    def prefix(self, count: int) -> SteppedModel:
        return replace(self, model=self.model.prefix(count))

    def save(self) -> State:
        return {self.name: self.transformer.save(), **self.model.save()}


def after(step: Step, base: Learner) -> Learner:
    def fit(params: Params, train: Rows, context: Context) -> Model:
        options, own = step.split(params)
        if not (made := step.fit(options, own, train, context)):
            return base.fit(own, train, context)
        transformer, X = made
        valid = context.valid and _holding(context.valid, transformer.transform(context.valid.X))
        return SteppedModel(
            step.name, transformer, base.fit(own, _holding(train, X), replace(context, valid=valid))
        )

    def load(state: State) -> Model:
        model = base.restore({name: value for name, value in state.items() if name != step.name})
        return SteppedModel(step.name, step.load(state[step.name]), model) if step.name in state else model

    def space(trial: Trial, info: TableInfo) -> Params:
        assert base.space
        options = {name: trial.suggest_categorical(name, among) for name, among in step.offered(info).items()}
        return {**options, **base.space(trial, info)}

    def openings(info: TableInfo) -> list[Params]:
        defaults = {name: among[0] for name, among in step.offered(info).items()}
        return [{**defaults, **opening} for opening in base.openings(info)]

    def cost(params: Params, info: TableInfo) -> float:
        assert base.cost
        return base.cost(step.split(params)[1], info)

    return replace(base, fit=fit, load=load, space=space, openings=openings, cost=cost)


def _holding(rows: Rows, X: np.ndarray) -> Rows:
    return replace(rows, X=X, info=replace(rows.info, levels=(0,) * X.shape[1]))
