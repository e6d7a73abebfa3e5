"""The built-in metrics. They use NumPy alone, because a search calls them thousands of times."""

from autoens.plugin import CLASSIFICATION, Metric, Task, hookimpl
from autoens_metrics import labels, probabilities, ranks, values

REGRESSION: tuple[Task, ...] = ("regression",)


@hookimpl
def autoens_metrics() -> list[Metric]:
    return [
        Metric("accuracy", labels.accuracy, "maximize", "labels", CLASSIFICATION),
        Metric("balanced_accuracy", labels.balanced_accuracy, "maximize", "labels", CLASSIFICATION),
        Metric("precision", labels.precision, "maximize", "labels", CLASSIFICATION),
        Metric("recall", labels.recall, "maximize", "labels", CLASSIFICATION),
        Metric("f1", labels.f1, "maximize", "labels", CLASSIFICATION),
        Metric("mcc", labels.mcc, "maximize", "labels", CLASSIFICATION),
        Metric("roc_auc", ranks.roc_auc, "maximize", "ranks", CLASSIFICATION),
        Metric("average_precision", ranks.average_precision, "maximize", "ranks", CLASSIFICATION),
        Metric("break_even", ranks.break_even, "maximize", "ranks", CLASSIFICATION),
        Metric("lift", ranks.lift, "maximize", "ranks", CLASSIFICATION),
        Metric("log_loss", probabilities.log_loss, "minimize", "probabilities", CLASSIFICATION),
        Metric("cross_entropy", probabilities.log_loss, "minimize", "probabilities", CLASSIFICATION),
        Metric("brier", probabilities.brier, "minimize", "probabilities", CLASSIFICATION),
        Metric(
            "probability_rmse", probabilities.probability_rmse, "minimize", "probabilities", CLASSIFICATION
        ),
        Metric(
            "calibration_error", probabilities.calibration_error, "minimize", "probabilities", CLASSIFICATION
        ),
        Metric("sar", probabilities.sar, "maximize", "probabilities", CLASSIFICATION),
        Metric("mse", values.mse, "minimize", "values", REGRESSION),
        Metric("rmse", values.rmse, "minimize", "values", REGRESSION),
        Metric("rmsle", values.rmsle, "minimize", "values", REGRESSION),
        Metric("mae", values.mae, "minimize", "values", REGRESSION, absolute=True),
        Metric("mape", values.mape, "minimize", "values", REGRESSION, absolute=True),
        Metric("r2", values.r2, "maximize", "values", REGRESSION),
    ]
