"""`lightgbm`: gradient boosting, with generated features and a linear start as searched options."""

import math
from typing import TYPE_CHECKING, Any

from autoens.plugin import FEW_ROWS, Learner, Params, TableInfo, hookimpl
from autoens_features.encodings import Encodings
from autoens_lightgbm.model import DEFAULTS, LightGBMModel, fit

if TYPE_CHECKING:
    from optuna import Trial

LEARNING_RATES = (0.2, 0.14, 0.1, 0.07, 0.05, 0.03)


def options(info: TableInfo) -> dict[str, list[Any]]:
    """The ways to prepare this table. The first of each does nothing."""
    numbers = info.columns - len(info.categorical)
    offered: dict[str, list[Any]] = {
        "linear_start": [False, True] if info.columns <= 500 else [],
        "encodings": Encodings.choices(info),
        "arithmetic": [False, True] if numbers > 1 else [],
        "neighbours": [False, True] if numbers > 1 else [],
        "lookalikes": [False, True] if numbers > 1 and info.rows <= 100_000 else [],
        "linear_leaves": [False, True] if 1 < numbers <= 200 else [],
        "max_bin": [255, 20, 1023] if numbers else [],
        "log_target": [False, True] if info.skewed else [],
    }
    return {name: choices for name, choices in offered.items() if choices}


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "num_leaves": trial.suggest_int("num_leaves", 4, min(512, max(128, info.rows // 50)), log=True),
        "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 2, 64, log=True),
        "feature_fraction": trial.suggest_float("feature_fraction", 0.1, 1),
        "bagging_fraction": trial.suggest_float("bagging_fraction", 0.6, 1),
        "lambda_l2": trial.suggest_float("lambda_l2", 0.01, 30, log=True),
        "extra_trees": trial.suggest_categorical("extra_trees", [False, True]),
        **{name: trial.suggest_categorical(name, choices) for name, choices in options(info).items()},
    }


def openings(info: TableInfo) -> list[Params]:
    offered = options(info)
    leaves = int(min(48, max(8, math.sqrt(info.rows) / (2.5 if info.task != "multiclass" else 3.5))))
    base = {key: DEFAULTS[key] for key in ("min_data_in_leaf", "bagging_fraction", "lambda_l2")}
    base |= {
        "num_leaves": leaves,
        "feature_fraction": 0.5 if info.columns < 100 else 0.15,
        "extra_trees": False,
    }
    base |= {name: choices[0] for name, choices in offered.items()}

    def variant(**changes: Any) -> dict[str, Any]:
        return base | {key: value for key, value in changes.items() if key in base}

    encoded = variant(
        encodings="singles",
        feature_fraction=min(0.3, base["feature_fraction"]),
        num_leaves=max(6, leaves // 2),
    )
    crossed = variant(encodings=offered["encodings"][-1], extra_trees=True, feature_fraction=0.3)
    generated = variant(arithmetic=True, neighbours=info.rows >= FEW_ROWS, log_target=True)
    generated |= {"feature_fraction": encoded["feature_fraction"]}
    alike = variant(**generated | {"lookalikes": True})
    random = variant(arithmetic=True, extra_trees=True, num_leaves=min(128, 2 * leaves), min_data_in_leaf=3)
    sloped = variant(linear_leaves=True, extra_trees=True, log_target=True, num_leaves=max(16, leaves // 2))
    linear = variant(linear_start=True, num_leaves=max(6, leaves // 2))
    several_categories = len(info.categorical) > max(1, info.columns / 3)
    if several_categories and max(info.levels) > 100:
        return [crossed, {**crossed, "num_leaves": min(128, 2 * leaves), "min_data_in_leaf": 3}, encoded]
    if info.rows < FEW_ROWS:
        return [linear, random, generated, *([crossed] if several_categories else []), encoded]
    if several_categories:
        return [encoded, crossed, linear, alike]
    if info.task == "regression":
        return [generated, sloped, variant(**linear | {"lookalikes": True}), random, encoded]
    return [alike, linear, random, encoded]


def cost(params: Params, info: TableInfo) -> float:
    settings = DEFAULTS | dict(params)
    columns = (
        info.columns + 45 * settings["arithmetic"] + 6 * (settings["neighbours"] + settings["lookalikes"])
    )
    categories = min(10, len(info.categorical))
    columns += {"none": 0, "singles": 2 * min(20, info.columns), "crosses": categories**2 + 40}[
        settings["encodings"]
    ]
    used = 2 + columns * settings["feature_fraction"]
    leaves = min(settings["num_leaves"], info.rows / settings["min_data_in_leaf"] / 2 + 1)
    scan = leaves * used * (1.2e-6 if settings["extra_trees"] else 2.2e-6) * min(1, info.rows / 1500)
    scan *= (settings["max_bin"] / 255) ** 0.4
    tree = 8e-5 + 8e-6 * leaves + scan + info.rows * (2e-8 + 1.1e-9 * used * math.log2(leaves + 1))
    tree *= 2 if settings["linear_leaves"] else 1
    rounds = (
        settings.get("boost_rounds")
        or 20 + (25 if info.task == "regression" else 12) / settings["learning_rate"]
    )
    trees = rounds * (0.7 * info.outputs if info.task == "multiclass" else 1)
    return trees * tree + info.rows * (2.5e-7 * columns + 2e-5 * settings["lookalikes"])


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "lightgbm",
            fit,
            space,
            openings,
            view="native",
            requires=("lightgbm",),
            cost=cost,
            efforts=[{"learning_rate": rate} for rate in LEARNING_RATES],
            priority=lambda info: 1.0 if info.outputs <= 10 else 0.3,
            stages="boost_rounds",
            randomised=True,
            holds_rows=True,
            load=LightGBMModel.load,
        )
    ]
