"""The learners and combiners that take part in a run: those that the user asks for, or the defaults."""

from collections.abc import Mapping, Sequence
from typing import Any

from autoens import registry
from autoens.distilling import Distilled
from autoens.errors import InputError
from autoens.plugin import Combiner, Learner, TableInfo, Task, from_sklearn


def chosen_learners(asked: Any, task: Task) -> list[Learner]:
    if asked is None:
        usable = (learner for learner in registry.installed().all("learner") if task in learner.tasks)
        return [
            learner for learner in usable if not (learner.opt_in or registry.missing_requirement(learner))
        ]
    learners = _distinct("learner", [_as_learner(given, task) for given in _listed(asked)], task)
    for learner in learners:
        if missing := registry.missing_requirement(learner):
            raise InputError(f"Learner '{learner.name}' {missing}.")
    return learners


def chosen_combiners(asked: Any, task: Task) -> list[Combiner]:
    installed = registry.installed()
    if asked is None:
        return [
            combiner
            for combiner in installed.all("combiner")
            if task in combiner.tasks and not combiner.opt_in
        ]
    given = _listed(asked)
    return _distinct(
        "combiner",
        [one if isinstance(one, Combiner) else installed.resolve("combiner", str(one)) for one in given],
        task,
    )


def suited(learners: Sequence[Learner], infos: Mapping[str, TableInfo]) -> tuple[list[Learner], list[str]]:
    """The learners that accept this table, and a note on each of the others."""
    reasons = {learner.name: learner.declines(infos[learner.view]) for learner in learners}
    notes = [f"Learner '{name}' skipped: {reason}." for name, reason in reasons.items() if reason]
    if len(notes) == len(learners):
        raise InputError(" ".join(["No learner accepts this table.", *notes]))
    return [learner for learner in learners if not reasons[learner.name]], notes


def automatic_wrappings(learners: Sequence[Learner]) -> dict[str, list[Learner]]:
    """For each learner that has no stages, the forms with stages that the search may try unasked."""
    wrappers = [wrapper for wrapper in registry.installed().all("wrapper") if wrapper.automatic]
    return {
        learner.name: [registry.Wrapped.of(wrapper, learner) for wrapper in wrappers]
        for learner in learners
        if not learner.stages
    }


def student_of(base: Learner, teachers: Sequence[Learner]) -> Distilled:
    """A learner that can imitate these, and their automatic wrappings."""
    wrapped = (one for forms in automatic_wrappings(teachers).values() for one in forms)
    return Distilled.of(base, [*teachers, *wrapped])


def _as_learner(given: Any, task: Task) -> Learner:
    """From a name, a record, a scikit-learn estimator, or a pair of an estimator and its space."""
    if isinstance(given, Learner):
        return given
    if isinstance(given, str):
        return registry.installed().resolve("learner", given)
    estimator, space = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        raise InputError(f"A learner must be a name, a Learner or a scikit-learn estimator, not {given!r}.")
    from sklearn.base import is_classifier

    role = "classifier" if is_classifier(estimator) else "regressor"
    return from_sklearn(" ".join(repr(estimator).split()), **{role: estimator}, space=space)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _distinct(kind: str, records: list[Any], task: Task) -> list[Any]:
    names = [record.name for record in records]
    if not records:
        raise InputError(f"Name at least one {kind}.")
    for record in records:
        if names.count(record.name) > 1:
            raise InputError(f"The {kind} '{record.name}' is given twice.")
        if task not in record.tasks:
            raise InputError(f"The {kind} '{record.name}' does not apply to a {task} target.")
    return records
