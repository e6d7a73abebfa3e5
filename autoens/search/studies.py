"""Moves trials between Optuna's studies and the journal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import TrialState


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def suggestions_of(trial: optuna.trial.BaseTrial) -> dict[str, Any]:
    return {
        name: [value, distribution_to_json(trial.distributions[name])] for name, value in trial.params.items()
    }


def values_of(suggested: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, (value, _) in suggested.items()}


def add_finished(
    study: optuna.Study, suggested: dict[str, Any], state: TrialState, value: float | None
) -> None:
    """Tell a study of a trial that it did not ask for."""
    trial = optuna.trial.create_trial(
        state=state,
        value=None if state == TrialState.FAIL else value,
        params=values_of(suggested),
        distributions={name: json_to_distribution(text) for name, (_, text) in suggested.items()},
        intermediate_values={0: value} if state == TrialState.PRUNED and value is not None else None,
    )
    study.add_trial(trial)
