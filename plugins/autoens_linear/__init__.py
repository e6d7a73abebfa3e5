"""`linear`: ridge or lasso regression, and logistic regression with the same penalties."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    LinearMap,
    Params,
    Rows,
    State,
    TableInfo,
    TargetScale,
    hookimpl,
    read_settings,
)

if TYPE_CHECKING:
    from optuna import Trial

L1_UP_TO_CELLS = 200_000


@dataclass(frozen=True)
class Settings:
    penalty: Literal["l1", "l2"] = "l2"
    strength: float = 3.0
    log_target: bool = False


@dataclass(frozen=True)
class LinearModel:
    linear: LinearMap
    target: TargetScale

    def predict(self, X: Any) -> np.ndarray:
        return self.target.inverse(self.linear.predict(X))

    def save(self) -> State:
        return {"linear": self.linear.save(), "target": self.target.save()}

    @classmethod
    def load(cls, state: State) -> LinearModel:
        return cls(LinearMap(**state["linear"]), TargetScale(**state["target"]))


def fit(params: Params, train: Rows, context: Context) -> LinearModel:
    settings = read_settings(Settings, params)
    target = TargetScale.fit(train, log=settings.log_target)
    y = target.forward(train.y) if train.info.task == "regression" else train.y
    linear = LinearMap.fit(
        train.X, y, train.weights, train.info.outputs, penalty=settings.strength, l1=settings.penalty == "l1"
    )
    return LinearModel(linear, target)


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {"strength": trial.suggest_float("strength", 0.01, 300, log=True)}
    if info.rows * info.columns * info.outputs <= L1_UP_TO_CELLS:  # The L1 solver is far slower.
        params["penalty"] = trial.suggest_categorical("penalty", ["l2", "l1"])
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def openings(info: TableInfo) -> list[Params]:
    return [{"strength": strength} for strength in ((1.0, 0.1) if info.texts else (3.0, 30.0))]


def cost(params: Params, info: TableInfo) -> float:
    # Past a few hundred columns the view is usually sparse.
    cells = info.rows * min(info.columns, 400)
    if info.task == "regression":
        return 1.5e-8 * cells
    return (
        (10 if params.get("penalty") == "l1" else 1) * (4e-8 * cells + 2e-6 * info.rows) * info.outputs**0.7
    )


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "linear",
            fit,
            space,
            openings,
            view="sparse",
            requires=("sklearn.linear_model",),
            cost=cost,
            priority=lambda info: 1.5 if info.texts else 0.15,
            load=LinearModel.load,
        )
    ]
