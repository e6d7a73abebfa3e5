"""Wraps a model file as an MLflow model, with its signature and requirements."""

from pathlib import Path
from typing import Any

import mlflow.pyfunc
import numpy as np
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from autoens import archive

UNUSED_ROLES = ("id", "constant")
LABEL_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def save_model(model_file: Path, folder: Path, run_id: str, model_id: str) -> None:
    manifest = archive.read_manifest(model_file)
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module="autoens.tracking.pyfunc",
        data_path=str(model_file),
        mlflow_model=Model(run_id=run_id, model_id=model_id),
        signature=_signature(manifest["schema"], manifest["target"]),
        pip_requirements=manifest["requirements"],
    )


def _signature(schema: dict[str, Any], target: dict[str, Any]) -> ModelSignature:
    names = [column["name"] for column in schema["columns"] if column["role"] not in UNUSED_ROLES]
    # MLflow's own types refuse a blank among integers, an integer among floats and a pandas category.
    inputs = Schema([ColSpec(AnyType(), name) for name in names])
    # It would also refuse an array, and a frame whose labels are numbers.
    by_name = schema["named"] and not any(name.isdecimal() for name in names)
    if target["classes"] is None:
        kind, option = "double", ParamSpec("interval", "double", 0.0)
    else:
        kind = LABEL_TYPES.get(np.dtype(target["dtype"]).kind, "string")
        option = ParamSpec("probabilities", "boolean", False)
    return ModelSignature(inputs if by_name else None, Schema([ColSpec(kind)]), ParamSchema([option]))
