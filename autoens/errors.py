"""The errors that autoens raises on purpose."""

import difflib
from collections.abc import Iterable


class AutoEnsError(Exception):
    """A failure with a plain message, which the CLI prints without a traceback."""


class InputError(AutoEnsError, ValueError):
    """The data, a setting or a file cannot be used as given."""


class SearchError(AutoEnsError, RuntimeError):
    """The search could not produce a model."""


def suggestion(wrong: object, choices: Iterable[object]) -> str:
    """The sentence that follows "X is not known": the likely name, or else the choices."""
    names = [str(choice) for choice in choices]
    if close := difflib.get_close_matches(str(wrong), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."
