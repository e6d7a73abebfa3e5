"""XGBoost. It joins the default search once it is installed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import Context, Learner, Params, Rows, State, TableInfo, TargetScale, hookimpl, loss_on

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROUNDS = 5000
OPENING = {
    "max_depth": 6,
    "min_child_weight": 1.0,
    "subsample": 0.8,
    "colsample_bynode": 0.5,
    "reg_lambda": 1.0,
}
# Left to itself, XGBoost parts only one category from the rest at each split.
DEFAULTS: dict[str, Any] = {"learning_rate": 0.1, "max_cat_to_onehot": 4, **OPENING}
REGRESSION_OBJECTIVES = {"squared": "reg:squarederror", "absolute": "reg:absoluteerror"}


@dataclass(frozen=True)
class XGBoostModel:
    booster: Any
    task: str
    target: TargetScale

    @property
    def stages(self) -> int:
        return self.booster.num_boosted_rounds()

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        return [
            self.as_outputs(self.booster.inplace_predict(X, iteration_range=(0, count))) for count in counts
        ]

    def as_outputs(self, predicted: np.ndarray) -> np.ndarray:
        if self.task == "regression":
            return self.target.inverse(predicted)[:, None]
        return np.column_stack([1 - predicted, predicted]) if self.task == "binary" else predicted

    def prefix(self, count: int) -> XGBoostModel:
        return replace(self, booster=self.booster[:count])

    def save(self) -> State:
        return {
            "booster": bytes(self.booster.save_raw("ubj")),
            "task": self.task,
            "target": self.target.save(),
        }

    @classmethod
    def load(cls, state: State) -> XGBoostModel:
        from xgboost import Booster

        booster = Booster({"nthread": 1}, model_file=bytearray(state["booster"]))
        return cls(booster, state["task"], TargetScale(**state["target"]))


def fit(params: Params, train: Rows, context: Context) -> XGBoostModel:
    from xgboost import Booster, DMatrix

    info, options = train.info, DEFAULTS | dict(params)
    options.pop("boost_rounds", None)
    target = TargetScale.fit(train, log=options.pop("log_target", False))
    kinds = ["c" if levels else "q" for levels in info.levels]

    def matrix_of(rows: Rows) -> Any:
        labels = {"label": target.forward(rows.y), "weight": rows.weights}
        return DMatrix(
            rows.X, feature_types=kinds, enable_categorical=True, nthread=context.threads, **labels
        )

    valid = None if context.stages else context.valid
    # The booster keeps running predictions for these matrices, so a round costs only its own trees.
    matrices = [matrix_of(rows) for rows in (train, valid) if rows is not None]
    run = {"seed": context.seed, "nthread": context.threads, "verbosity": 0}
    model = XGBoostModel(Booster({**_objective(train), **options, **run}, matrices), info.task, target)
    stopper = context.stopper(patience=15 + 1.5 / options["learning_rate"], most=MOST_ROUNDS)
    for stage in range(1, stopper.most + 1):
        model.booster.update(matrices[0], stage - 1)
        loss = None if valid is None else loss_on(valid, model.as_outputs(model.booster.predict(matrices[1])))
        if stopper.should_stop(stage, loss):
            break
    model.booster.reset()
    return model


def _objective(train: Rows) -> Params:
    if train.info.task == "regression":
        return {"objective": REGRESSION_OBJECTIVES[train.info.loss]}
    if train.info.task == "multiclass":
        return {"objective": "multi:softprob", "num_class": train.info.outputs}
    # XGBoost refuses a starting probability of exactly 0 or 1, as a fold with one class would give.
    share = np.clip(np.average(train.y, weights=train.weights), 1e-6, 1 - 1e-6)
    return {"objective": "binary:logistic", "base_score": float(share)}


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "max_depth": trial.suggest_int("max_depth", 3, 10),
        "min_child_weight": trial.suggest_float("min_child_weight", 0.01, 10, log=True),
        "subsample": trial.suggest_float("subsample", 0.6, 1),
        "colsample_bynode": trial.suggest_float("colsample_bynode", 0.2, 1),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.01, 20, log=True),
    }
    if info.categorical:
        params["max_cat_to_onehot"] = trial.suggest_int("max_cat_to_onehot", 4, 100, log=True)
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def cost(params: Params, info: TableInfo) -> float:
    options = DEFAULTS | dict(params)
    nodes = min(2 ** options["max_depth"], info.rows / 20)
    per_tree = 2e-9 * info.columns * (info.rows * options["max_depth"] + 800 * nodes) + 1e-7 * info.rows
    return 18 / options["learning_rate"] * per_tree * (info.outputs if info.task == "multiclass" else 1)


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "xgboost",
            fit,
            space,
            openings=lambda info: [OPENING],
            view="native",
            requires=("xgboost",),
            cost=cost,
            efforts=[{"learning_rate": rate} for rate in (0.2, 0.1, 0.05, 0.025)],
            priority=lambda info: 0.25,
            stages="boost_rounds",
            randomised=True,
            load=XGBoostModel.load,
        )
    ]
