"""Pickles a user's learner or model, though it was written in a script, a notebook or a closure."""

import annotationlib
import io
from types import FunctionType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # cloudpickle evaluates a function's annotations, which may name what only a type checker imports.
        if isinstance(obj, FunctionType):
            try:
                annotationlib.get_annotations(obj)
            except NameError:
                obj.__annotations__ = annotationlib.get_annotations(obj, format=annotationlib.Format.STRING)
        return super().reducer_override(obj)


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()
