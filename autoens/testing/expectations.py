"""What the checks of learners, combiners and metrics have in common."""

import json
import pickle
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autoens import archive, pickling, registry
from autoens.errors import InputError
from autoens.plugin import Combiner, Learner, Params, Task

OUTPUTS: dict[Task, int] = {"binary": 2, "multiclass": 3, "regression": 1}


class Breach(Exception):
    """A broken promise, before it is known whose it is."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise Breach(otherwise)


def record_of(kind: str, record: Any) -> Any:
    """The record itself, or the installed one of that name."""
    return registry.installed().resolve(kind, record) if isinstance(record, str) else record


def run_checks(
    kind: str, record: Any, checks: Iterable[Callable[[Any], None]], case_of: Callable[[Task], Any]
) -> None:
    """Run each check on a case for each of the record's tasks."""
    checks = list(checks)
    with blaming(f"{kind} '{record.name}' has a faulty record"):
        expect(
            record.tasks and set(record.tasks) <= set(OUTPUTS), f"`tasks` must be some of {tuple(OUTPUTS)}."
        )
        expect(_survives_the_trip_to_a_worker(record), "cloudpickle cannot send it to a worker process.")
    for task in record.tasks:
        case = case_of(task)
        for check in checks:
            with blaming(
                f"{kind} '{record.name}' fails '{check.__name__.replace('_', ' ')}' on a {task} table"
            ):
                check(case)


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        fault = str(error) if isinstance(error, Breach) else f"it raised {type(error).__name__}: {error}"
        raise AssertionError(" ".join([f"{culprit}: {fault}", *getattr(error, "__notes__", [])])) from error


@contextmanager
def trying(params: Params) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"The parameters were {params}.")
        raise


def _survives_the_trip_to_a_worker(record: Any) -> bool:
    try:
        pickle.loads(pickling.dumps(record))
    except Exception:  # What cannot be pickled raises whatever it likes.
        return False
    return True


def expect_predictions(predicted: Any, rows: int, outputs: int) -> np.ndarray:
    expect(
        isinstance(predicted, np.ndarray), f"predict gave a {type(predicted).__name__}, not a NumPy array."
    )
    expect(
        predicted.shape == (rows, outputs),
        f"predict gave shape {predicted.shape}, not rows x outputs {(rows, outputs)}. "
        "Give one column for regression, and one for each of `info.outputs` classes, seen or not.",
    )
    expect(np.isfinite(predicted).all(), "predict gave NaN or infinite values.")
    sound = predicted.min() >= 0 and np.allclose(predicted.sum(axis=1), 1, atol=1e-3)
    expect(
        outputs == 1 or sound, "predict must give probabilities: none negative, and each row summing to 1."
    )
    return predicted


def alike(first: np.ndarray, second: np.ndarray) -> bool:
    """Equal, but for rounding in single precision."""
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=1e-4, atol=1e-4)


def reloaded(record: Learner | Combiner, fitted: Any, allow_pickle: bool) -> Any:
    """What comes back from a model file."""
    content = archive.pack(record.state_of(fitted), portable=not allow_pickle)
    try:
        state = archive.unpack(content, trust=allow_pickle)
    except InputError:
        raise Breach(
            "it is saved with pickle, so its models load only with trust=True. Give the record a `load` and "
            "have `save()` return arrays, bytes and JSON values, or check it with allow_pickle=True."
        ) from None
    return record.restore(state)


def sampled_params(space: Callable[[Any], Params], count: int, seed: str) -> list[Params]:
    """Random points of a search space, as the search would store them."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(random.Random(seed).getrandbits(31)))
    optuna.logging.set_verbosity(verbosity)
    return [as_stored(space(study.ask())) for _ in range(count)]


def as_stored(params: Params) -> Params:
    try:
        return json.loads(json.dumps(dict(params)))
    except TypeError:
        raise Breach(f"parameters must be a dict of JSON values, and {params!r} is not.") from None
