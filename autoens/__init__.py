"""autoens: a table goes in, and a tuned, tracked ensemble comes out."""

from typing import TYPE_CHECKING, Any

from autoens.errors import AutoEnsError, InputError, SearchError

if TYPE_CHECKING:
    from autoens.estimators import AutoEnsClassifier, AutoEnsRegressor, load

__all__ = ["AutoEnsClassifier", "AutoEnsError", "AutoEnsRegressor", "InputError", "SearchError", "load"]


def __getattr__(name: str) -> Any:
    # Plugins, workers and `autoens --help` import this package, and must not pay for scikit-learn.
    if name in __all__:
        from autoens import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module 'autoens' has no attribute '{name}'")
