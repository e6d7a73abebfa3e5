"""Lets `mlflow.pyfunc.load_model` run a model file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from autoens import persist
from autoens.ensemble import Ensemble


@dataclass(frozen=True)
class ServedEnsemble:
    ensemble: Ensemble

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        classes = self.ensemble.target.classes
        if classes is None or not (params and params.get("probabilities")):
            return self.ensemble.predict(model_input)
        outputs = self.ensemble.outputs(self.ensemble.schema.encode(model_input))
        return pd.DataFrame(outputs, columns=[f"proba_{label}" for label in classes])


def _load_pyfunc(path: str) -> ServedEnsemble:
    # Whoever loads an MLflow model already runs the module that it names, so pickle adds no risk here.
    return ServedEnsemble(persist.load(Path(path), trust=True)[0])
