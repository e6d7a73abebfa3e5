"""`kernel`: kernel ridge regression with a learned metric, in overlapping cells on large tables."""

from typing import TYPE_CHECKING, Any

from autoens.plugin import Learner, Params, TableInfo, hookimpl, read_settings
from autoens_features.scalings import SCALING
from autoens_features.steps import after
from autoens_kernel.cells import cell_sizes
from autoens_kernel.model import KernelModel, Settings, fit, kept_rows, metric_rows

if TYPE_CHECKING:
    from optuna import Trial


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "shape": trial.suggest_categorical("shape", ["laplace", "matern", "gauss"]),
        "width": trial.suggest_float("width", 0.2, 6, log=True),
        "metric": trial.suggest_categorical("metric", ["diagonal", "full"]),
        "metric_power": trial.suggest_float("metric_power", 0, 0.7),
        "ridge_factor": trial.suggest_float("ridge_factor", 0.1, 10, log=True),
    }
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def openings(info: TableInfo) -> list[Params]:
    base: dict[str, Any] = {"shape": "laplace", "ridge_factor": 1.0}
    base |= {"log_target": True} if info.skewed else {}
    learned = base | {"width": 2.0, "metric": "full", "metric_power": 0.4}
    local = base | {"width": 0.5, "metric": "diagonal", "metric_power": 0.15}
    smooth = base | {"shape": "matern", "width": 0.6, "metric": "full", "metric_power": 0.3}
    return [learned, local, smooth]


def cost(params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)

    def solve(rows: int) -> float:
        return 1.4e-11 * rows**3 + rows**2 * (9e-9 + 8e-11 * info.columns)

    kept = kept_rows(info.rows, info.columns)
    cells, rows = cell_sizes(kept, settings.cell_rows)
    learning = 6 * solve(metric_rows(kept, settings))
    return learning + cells * solve(rows) + 4e-9 * kept * rows


@hookimpl
def autoens_learners() -> list[Learner]:
    kernel = Learner(
        "kernel",
        fit,
        space,
        openings,
        requires=("scipy.linalg",),
        cost=cost,
        efforts=[{"cell_rows": rows} for rows in (600, 1_200, 2_400, 4_500)],
        priority=lambda info: 0.6,
        randomised=True,
        refit=True,
        holds_rows=True,
        load=KernelModel.load,
    )
    return [after(SCALING, kernel)]
