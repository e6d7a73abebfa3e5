"""Lets `mlflow.pyfunc.load_model` run a model file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoens import persist
from autoens.ensemble import Ensemble


@dataclass(frozen=True)
class ServedEnsemble:
    ensemble: Ensemble

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        ensemble, params = self.ensemble, params or {}
        if not any(params.values()):
            return ensemble.predict(model_input)
        table = ensemble.schema.encode(model_input)
        frame = ensemble.frame(table, ensemble.outputs(table), params.get("interval"))
        return frame.drop(columns="prediction") if params.get("probabilities") else frame


def _load_pyfunc(path: str) -> ServedEnsemble:
    # Whoever loads an MLflow model already runs the module that it names, so pickle adds no risk here.
    return ServedEnsemble(persist.load(Path(path), trust=True)[0])
