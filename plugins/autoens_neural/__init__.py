"""Neural nets in NumPy: `mlp`, `feature_mlp`, and the classic small net `mlp_rprop`."""

from typing import TYPE_CHECKING, Any

from autoens.plugin import FEW_ROWS, Learner, Params, TableInfo, hookimpl, read_settings
from autoens_features.scalings import SCALING
from autoens_features.steps import after
from autoens_neural import rprop
from autoens_neural.featured import with_features
from autoens_neural.inputs import embedded_width
from autoens_neural.mlp import NetModel, Settings, batch_size, fit

if TYPE_CHECKING:
    from optuna import Trial

EMBED_UP_TO_COLUMNS = 200
STUDENT = {"bins": 32, "depth": 2, "epochs": 16, "learning_rate": 0.02, "dropout": 0.0, "decay": 0.03}
"""A teacher's answers hold no noise, so there is little to guard against."""


def space(trial: Trial, info: TableInfo) -> Params:
    params: dict[str, Any] = {
        "width": trial.suggest_int("width", 64, 256, step=32),
        "depth": trial.suggest_int("depth", 1, 4),
        "learning_rate": trial.suggest_float("learning_rate", 5e-3, 0.1, log=True),
        "dropout": trial.suggest_float("dropout", 0, 0.4),
        "decay": trial.suggest_float("decay", 0.03, 2, log=True),
        "noise": trial.suggest_categorical("noise", [0.0, 0.08]),
    }
    if info.columns <= EMBED_UP_TO_COLUMNS:
        params["bins"] = trial.suggest_categorical("bins", [0, 16, 32, 96])
        params["frequency"] = trial.suggest_categorical("frequency", [0.0, 1.0, 3.0])
    if info.skewed:
        params["log_target"] = trial.suggest_categorical("log_target", [False, True])
    return params


def openings(info: TableInfo) -> list[Params]:
    small = info.rows < FEW_ROWS
    base: dict[str, Any] = {
        "width": 128,
        "depth": 2 if small else 3,
        "learning_rate": 0.04,
        "dropout": 0.05 if not small else 0.2 if info.task == "regression" else 0.3,
        "decay": 0.1 if info.task == "regression" else 0.5,
        "noise": 0.0,
    }
    base |= {"log_target": True} if info.skewed else {}
    if info.columns > EMBED_UP_TO_COLUMNS:
        return [base | {"depth": 2, "dropout": 0.2}]
    plain = base | {"bins": 0, "frequency": 0.0}
    fine, wavy = plain | {"bins": 96}, plain | {"bins": 32, "frequency": 3.0}
    if info.task == "regression":
        return [fine | {"depth": 1}, fine, plain] if small else [plain | {"bins": 16}, plain, wavy]
    return (
        [fine | {"width": 64}, fine | {"decay": 1.5}, plain]
        if small
        else [plain, wavy, plain | {"noise": 0.08}]
    )


def cost(params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)
    inputs, width = embedded_width(info.columns, settings.bins, settings.frequency), settings.width
    multiplications = 2 * inputs * width + 3 * (settings.depth - 1) * width**2 + 3 * width * info.outputs
    per_row = 8e-11 * multiplications + 6e-9 * width * settings.depth
    per_step = 1.5e-4 + 5e-9 * inputs * width + 7e-10 * (settings.depth - 1) * width**3
    return (settings.epochs + 1) * info.rows * (per_row + per_step / batch_size(info.rows))


@hookimpl
def autoens_learners() -> list[Learner]:
    mlp = Learner(
        "mlp",
        fit,
        space,
        openings,
        cost=cost,
        efforts=[{"epochs": epochs} for epochs in (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128, 181, 256)],
        priority=lambda info: 0.8 if info.outputs <= 10 else 1.5,
        stages="epochs",
        randomised=True,
        student=STUDENT,
        load=NetModel.load,
    )
    return [after(SCALING, mlp), with_features(mlp), rprop.LEARNER]
