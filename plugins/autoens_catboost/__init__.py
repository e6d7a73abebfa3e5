"""CatBoost. It joins the default search once it is installed."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    Params,
    Rows,
    State,
    Stopper,
    TableInfo,
    TargetScale,
    hookimpl,
    softmax,
)

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROUNDS = 5000
DEFAULTS = {
    "learning_rate": 0.1,
    "depth": 6,
    "border_count": 128,
    "one_hot_max_size": 8,
    "max_ctr_complexity": 2,
}
# Without these CatBoost writes logs into the working directory, and drops the rounds after the best.
MANNERS = {"allow_writing_files": False, "logging_level": "Silent", "use_best_model": False}
REGRESSION_LOSSES = {"squared": "RMSE", "absolute": "MAE"}


@dataclass(frozen=True)
class CatBoostModel:
    booster: Any
    categorical: list[int]
    classes: int
    """0 for regression."""
    target: TargetScale

    @property
    def stages(self) -> int:
        return self.booster.tree_count_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        pool, scores, predictions = _pool(X, self.categorical), np.zeros(()), []
        for done, count in zip([0, *counts], counts, strict=False):
            more = self.booster.predict(
                pool, "RawFormulaVal", ntree_start=done, ntree_end=count, thread_count=1
            )
            scores = scores + more.reshape(len(X), -1)
            predictions.append(self._from_scores(scores))
        return predictions

    def _from_scores(self, scores: np.ndarray) -> np.ndarray:
        if not self.classes:
            return self.target.inverse(scores)
        return softmax(np.hstack([np.zeros_like(scores), scores]) if self.classes == 2 else scores)

    def prefix(self, count: int) -> CatBoostModel:
        booster = self.booster.copy()
        booster.shrink(count)
        return replace(self, booster=booster)

    def save(self) -> State:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost saves only to a path.
            path = Path(folder, "model.cbm")
            self.booster.save_model(str(path))
            return vars(self) | {"booster": path.read_bytes(), "target": self.target.save()}

    @classmethod
    def load(cls, state: State) -> CatBoostModel:
        from catboost import CatBoost

        booster = CatBoost().load_model(blob=state["booster"])
        return cls(**state | {"booster": booster, "target": TargetScale(**state["target"])})


def _pool(X: np.ndarray, categorical: list[int], **labels: Any) -> Any:
    import pandas as pd
    from catboost import Pool

    if not categorical:
        return Pool(X, thread_count=1, **labels)
    # CatBoost takes categories as integers, never as floats, so a missing one becomes a level.
    columns = dict(enumerate(X.T)) | {
        at: np.nan_to_num(X[:, at], nan=-1).astype(np.int32) for at in categorical
    }
    return Pool(pd.DataFrame(columns), cat_features=categorical, thread_count=1, **labels)


@dataclass
class _Callback:
    stopper: Stopper

    def after_iteration(self, progress: Any) -> bool:
        losses = next(iter(progress.metrics.get("validation", {}).values()), [None])
        return not self.stopper.should_stop(progress.iteration, losses[-1])


def fit(params: Params, train: Rows, context: Context) -> CatBoostModel:
    from catboost import CatBoost

    info, options = train.info, DEFAULTS | dict(params)
    options.pop("boost_rounds", None)
    target = TargetScale.fit(train, log=bool(options.pop("log_target", False)))
    stopper = context.stopper(patience=20 + 2 / options["learning_rate"], most=MOST_ROUNDS)
    classes = 0 if info.task == "regression" else info.outputs

    def pool_of(rows: Rows) -> Any:
        return _pool(
            rows.X, info.categorical, label=rows.y if classes else target.forward(rows.y), weight=rows.weights
        )

    run = {"iterations": stopper.most, "random_seed": context.seed, "thread_count": context.threads}
    booster = CatBoost({"boosting_type": "Plain", **_objective(info), **options, **MANNERS, **run})
    valid = None if context.stages or context.valid is None else pool_of(context.valid)
    booster.fit(pool_of(train), eval_set=valid, callbacks=[_Callback(stopper)])
    return CatBoostModel(booster, info.categorical, classes, target)


def _objective(info: TableInfo) -> Params:
    if info.task == "regression":
        return {"loss_function": REGRESSION_LOSSES[info.loss], "allow_const_label": True}
    if info.task == "binary":
        return {"loss_function": "Logloss", "target_border": 0.5, "allow_const_label": True}
    return {"loss_function": "MultiClass", "classes_count": info.outputs, "allow_const_label": True}


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "depth": trial.suggest_int("depth", 4, 8),
        "l2_leaf_reg": trial.suggest_float("l2_leaf_reg", 0.3, 20, log=True),
        "random_strength": trial.suggest_float("random_strength", 0.1, 5, log=True),
        "rsm": trial.suggest_float("rsm", 0.4, 1),
    }
    if info.categorical:
        params["one_hot_max_size"] = trial.suggest_int("one_hot_max_size", 2, 64, log=True)
        params["max_ctr_complexity"] = trial.suggest_int("max_ctr_complexity", 1, 3)
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def cost(params: Params, info: TableInfo) -> float:
    options = DEFAULTS | dict(params)
    counted = sum(levels > options["one_hot_max_size"] for levels in info.levels)
    columns = info.columns + 12 * counted * options["max_ctr_complexity"]
    per_round = (
        2e-9 * columns * (info.rows * options["depth"] + 500 * 2 ** options["depth"]) + 1e-7 * info.rows
    )
    return 35 / options["learning_rate"] * per_round * (info.outputs if info.task == "multiclass" else 1)


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "catboost",
            fit,
            space,
            openings=lambda info: [{"depth": 6, "l2_leaf_reg": 3.0, "random_strength": 1.0, "rsm": 1.0}],
            view="native",
            requires=("catboost",),
            cost=cost,
            efforts=[{"learning_rate": rate} for rate in (0.25, 0.12, 0.06, 0.03)],
            priority=lambda info: 0.25,
            stages="boost_rounds",
            randomised=True,
            load=CatBoostModel.load,
        )
    ]
