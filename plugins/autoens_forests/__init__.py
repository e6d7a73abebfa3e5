"""`random_forest` and `extra_trees`: grown by scikit-learn, then stored and run as arrays."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import FEW_ROWS, Context, Learner, Params, Rows, TableInfo, hookimpl, read_settings
from autoens_features.orders import ORDERING
from autoens_features.steps import after
from autoens_forests.model import Forest

if TYPE_CHECKING:
    from optuna import Trial

LEAF_CELLS = 60_000
"""A tree holds at most about this many leaf values, which bounds the model's size on large tables."""
BATCH_TREES = 32


@dataclass(frozen=True)
class Settings:
    trees: int = 100
    max_features: float | int | str = 0.5
    """A share of the columns, a number of them, or "sqrt"."""
    min_samples_leaf: int = 1
    sample_ratio: float | None = None
    """The size of each tree's bootstrap sample. By default, extra trees take all rows."""
    criterion: Literal["gini", "entropy"] = "gini"


def fit(family: str, params: Params, train: Rows, context: Context) -> Forest:
    from sklearn import ensemble

    settings = read_settings(Settings, params)
    classes = np.arange(1) if train.info.task == "regression" else np.unique(train.y)
    # A fold with one class has probability 1 everywhere, which a regression forest can hold.
    y = np.ones(len(train)) if len(classes) == 1 < train.info.outputs else train.y
    options: dict[str, Any] = {"criterion": settings.criterion} if len(classes) > 1 else {}
    if settings.sample_ratio:
        options |= {"bootstrap": True, "max_samples": max(1, round(settings.sample_ratio * len(train)))}
    forest = getattr(ensemble, family + ("Classifier" if len(classes) > 1 else "Regressor"))(
        max_features=settings.max_features,
        min_samples_leaf=max(settings.min_samples_leaf, len(train) * len(classes) // (4 * LEAF_CELLS)),
        random_state=context.seed,
        warm_start=True,
        **options,
    )
    for trees in (*range(BATCH_TREES, settings.trees, BATCH_TREES), settings.trees):
        forest.set_params(n_estimators=trees).fit(train.X, y, train.weights)
        if context.seconds_left <= 0:
            break
    return Forest.from_sklearn([tree.tree_ for tree in forest], classes, train.info.outputs)


def space(family: str, trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "max_features": trial.suggest_float("max_features", 0.05, 1),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 10, log=True),
    }
    if family == "RandomForest":
        params["sample_ratio"] = trial.suggest_float("sample_ratio", 0.3, 1)
    if info.task != "regression":
        params["criterion"] = trial.suggest_categorical("criterion", ["gini", "entropy"])
    return params


def openings(family: str, info: TableInfo) -> list[Params]:
    # On a small table, one forest is made for noisy targets and the other for clean ones.
    wary = family == "RandomForest" and info.rows < FEW_ROWS
    share = min(0.6, max(0.05, (1 if wary else 2.5) / math.sqrt(max(1, info.columns))))
    return [
        {"max_features": share, "min_samples_leaf": 2 if wary else 1}
        | ({} if info.task == "regression" else {"criterion": "entropy"})
    ]


def priority(family: str, info: TableInfo) -> float:
    return 0.4 if family == "ExtraTrees" else 0.2 if info.rows < FEW_ROWS else 0.05


def cost(per_split: float, params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)
    share = settings.max_features
    count = math.sqrt(info.columns) if isinstance(share, str) else share
    features = share * info.columns if isinstance(share, float) else count
    growing = per_split * info.rows * math.log2(info.rows + 1) * (features + 2)
    return settings.trees * (1e-3 + growing + 4e-8 * info.rows * info.outputs)


@hookimpl
def autoens_learners() -> list[Learner]:
    forests = [
        Learner(
            name,
            partial(fit, family),
            partial(space, family),
            partial(openings, family),
            view="native",
            requires=("sklearn.ensemble",),
            cost=partial(cost, per_split),
            efforts=[{"trees": trees} for trees in (32, 64, 128, 256)],
            priority=partial(priority, family),
            randomised=True,
            refit=True,
            load=Forest.load,
        )
        for name, family, per_split in (
            ("extra_trees", "ExtraTrees", 1.6e-8),
            ("random_forest", "RandomForest", 5e-8),
        )
    ]
    return [after(ORDERING, forest) for forest in forests]
