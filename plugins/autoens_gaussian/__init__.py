"""`gaussian_process`: a curve for each column and a smooth joint effect, for small tables."""

from typing import TYPE_CHECKING, Any

from autoens.plugin import FEW_ROWS, ONE_HOT_LEVELS, Learner, Params, TableInfo, hookimpl, read_settings
from autoens_gaussian.model import MOST_ROWS, NEWTON_STEPS, ProcessModel, Settings, fit

if TYPE_CHECKING:
    from optuna import Trial

EFFORTS = ((8, 400), (14, 700), (28, 1_500))
SUITED_COLUMNS = 200


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "ramps": trial.suggest_int("ramps", 4, 32, log=True),
        "spread": trial.suggest_float("spread", 0.5, 2.5, log=True),
    }
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def openings(info: TableInfo) -> list[Params]:
    base: dict[str, Any] = {"ramps": Settings.ramps, "spread": Settings.spread}
    return [base | {"log_target": log} for log in (True, False)] if info.skewed else [base]


def cost(params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)
    per_number = 1 + settings.ramps_for(info.columns)
    features = sum(min(levels, ONE_HOT_LEVELS) or per_number for levels in info.levels)

    def step(rows: int) -> float:
        return 1e-3 + 3e-11 * rows**3 + rows**2 * (2e-8 + 1e-10 * features)

    kept = min(info.rows, MOST_ROWS)
    last = step(kept) * (NEWTON_STEPS / 3 if info.task == "binary" else 1)
    return settings.steps * step(min(kept, settings.sample_rows)) + last


def priority(info: TableInfo) -> float:
    """With more than a few rows, it adds to a blend only in regression."""
    most = MOST_ROWS if info.task == "regression" else FEW_ROWS
    if info.rows > most or info.columns > SUITED_COLUMNS:
        return 0.01
    return 0.6 if info.rows < FEW_ROWS else 0.3


@hookimpl
def autoens_learners() -> list[Learner]:
    return [
        Learner(
            "gaussian_process",
            fit,
            space,
            openings,
            view="native",
            requires=("scipy.linalg", "scipy.special"),
            cost=cost,
            efforts=[{"steps": steps, "sample_rows": rows} for steps, rows in EFFORTS],
            priority=priority,
            refit=True,
            holds_rows=True,
            load=ProcessModel.load,
        )
    ]
