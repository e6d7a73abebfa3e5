"""Reads a learner's parameters into a dataclass, so that defaults and choices are written once."""

import functools
import typing
from typing import Any, Literal

from autoens.errors import InputError, suggestion
from autoens.plugin.records import Params

# These reach a learner as `context.stages`.
STAGE_COUNTS = ("bag_count", "boost_rounds", "epochs")


def read_settings[T](kind: type[T], params: Params) -> T:
    """Build the dataclass `kind`. An unknown name, or a value outside a field's `Literal`, is an error."""
    choices = _choices(kind)  # type: ignore[arg-type]
    given = {name: value for name, value in params.items() if name in choices or name not in STAGE_COUNTS}
    for name, value in given.items():
        if name not in choices:
            raise InputError(f"There is no parameter '{name}'. {suggestion(name, choices)}")
        if choices[name] and value not in choices[name]:
            raise InputError(f"Parameter '{name}' cannot be {value!r}. {suggestion(value, choices[name])}")
    return kind(**given)


@functools.cache
def _choices(kind: type) -> dict[str, tuple[Any, ...]]:
    return {
        name: typing.get_args(hint) if typing.get_origin(hint) is Literal else ()
        for name, hint in typing.get_type_hints(kind).items()
    }
