"""Trains a fitted model's recipe on new data, with no search.

The members are validated afresh, so the score, the threshold and the intervals describe the new data.
"""

import uuid
from dataclasses import dataclass, replace

import numpy as np

from autoens import archive, registry
from autoens.background import used_columns
from autoens.data.frames import as_frame
from autoens.data.inspection import serious_warnings
from autoens.data.problem import Problem, Sample
from autoens.data.schema import Schema
from autoens.distilling import Distilled
from autoens.ensemble import Ensemble, Member
from autoens.errors import InputError, SearchError
from autoens.finishing import finish
from autoens.fitting import Job
from autoens.judging import Judge
from autoens.lineup import chosen_learners, student_of
from autoens.plugin import Learner, Task
from autoens.plugin.sklearn import SklearnModel
from autoens.run import publish, seed_of, workload_of
from autoens.scoring import Scorer
from autoens.search.clock import Clock
from autoens.search.library import Library
from autoens.search.runner import Attempt, Runner
from autoens.services import services_for
from autoens.settings import Settings
from autoens.summary import Recipe, RecipeMember, Summary, Trial
from autoens.threads import one_blas_thread


@dataclass(frozen=True)
class Training:
    """One member's fits: each replica on every fold and, where the recipe says so, on all rows."""

    planned: RecipeMember
    validations: list[Attempt]
    finals: list[Attempt]

    @classmethod
    def plan(cls, planned: RecipeMember, learner: Learner, problem: Problem, *, for_speed: bool) -> Training:
        trial, folds = Trial(planned.trial, planned.learner, planned.params), range(len(problem.folds))
        seeds = np.random.SeedSequence([problem.seed, planned.trial]).generate_state(planned.replicas) >> 2
        jobs = [
            Job(learner, planned.params, None, int(seed), replica=replica, stages=planned.stages)
            for replica, seed in enumerate(seeds)
        ]
        on_all_rows = planned.refit or for_speed or len(folds) == 1 or problem.layout.times is not None
        validations = [Attempt(trial, job, list(folds)) for job in jobs]
        finals = [Attempt(trial, job, [None]) for job in jobs if on_all_rows]
        return cls(replace(planned, refit=on_all_rows), validations, finals)

    @property
    def attempts(self) -> list[Attempt]:
        return [*self.validations, *self.finals]

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)

    def oof_at(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        folds = self.validations[0].folds
        replicas = [[one.results[fold].predictions[-1] for fold in folds] for one in self.validations]
        return np.mean([np.concatenate(parts)[rows] for parts in replicas], axis=0)

    def member(self) -> Member:
        learner, kept = self.validations[0].job.learner, self.finals or self.validations
        models = [learner.restore(archive.unpack(one.results[at].model)) for one in kept for at in one.folds]
        return Member(learner, models, [1 / len(models)] * len(models))


def refit(old: Ensemble, earlier: Summary, sample: Sample, settings: Settings) -> tuple[Ensemble, Summary]:
    clock, task = Clock(), old.target.task
    scorer, rule = Scorer.resolve(settings.metric, old.target), settings.chosen_rule(task)
    learners = [_trainable(member.learner, settings, task) for member in old.members]
    problem = _problem(old, earlier, sample, settings)
    scorer.check(problem.y, problem.weights)
    views, workload = workload_of(problem, learners, scorer)
    for learner in learners:
        if reason := learner.declines(workload.views[learner.view].info):
            raise InputError(f"The member '{learner.name}' declines this table: {reason}. Search again.")
    trainings = [
        Training.plan(planned, learner, problem, for_speed=settings.max_latency_ms is not None)
        for planned, learner in zip(_planned_members(old, earlier), learners, strict=True)
    ]

    with services_for(replace(settings, run_dir=None), clock) as services, one_blas_thread():
        key = uuid.uuid4().hex
        services.tracker.begin(key, problem, scorer.metric.name, settings.to_json(), [])
        services.pool.load(workload, learners)
        _run_all([attempt for training in trainings for attempt in training.attempts], Runner(services.pool))

        oof = np.zeros((len(old.blend.weights), len(problem.scored), problem.outputs))
        oof[old.slots] = [training.oof_at() for training in trainings]
        predicted, library = old.blend.predict(oof), Library(problem, scorer)
        summary = _summary(key, earlier.recipe, trainings, predicted, problem, library, clock)
        members = [training.member() for training in trainings]
        tilt = scorer.tilt(predicted, library.y, library.weights)
        memory = problem.memory(predicted, scorer.loss)
        ensemble = replace(old, schema=problem.schema, views=views, members=members, tilt=tilt, memory=memory)
        oof_of = {training.planned.trial: training.oof_at for training in trainings}
        ensemble = finish(ensemble, summary, problem, scorer, rule, predicted, oof_of)
        ensemble = replace(ensemble, schema=_with_unused_columns(problem.schema, old.schema))
        publish(ensemble, summary, settings, services, clock)
    return ensemble, summary


def _planned_members(ensemble: Ensemble, summary: Summary) -> list[RecipeMember]:
    """In the ensemble's order. The recipe lists the same members by falling weight."""
    ranks = np.argsort(np.argsort(-ensemble.blend.weights[ensemble.slots], kind="stable"))
    return [summary.recipe.members[rank] for rank in ranks]


def _trainable(learner: Learner, settings: Settings, task: Task) -> Learner:
    """A model file holds a scikit-learn member's fitted state, but not how to fit another."""
    if isinstance(learner, registry.Wrapped):
        wrapper = registry.installed().get("wrapper", learner.wrapper)
        return registry.Wrapped.of(wrapper, _trainable(learner.base, settings, task))
    if learner.load != SklearnModel.load and not isinstance(learner, Distilled):
        return learner
    given = chosen_learners(settings.learners, task) if settings.learners else []
    if isinstance(learner, Distilled):
        return student_of(learner.base, given)
    if found := [one for one in given if one.name == learner.name]:
        return found[0]
    try:
        return registry.installed().resolve("learner", learner.name)
    except InputError:
        raise InputError(
            f"The member '{learner.name}' was a Python object, which the model file does not hold. "
            "Pass it again, with model.set_params(learners=[...]), and then refit."
        ) from None


def _problem(old: Ensemble, earlier: Summary, sample: Sample, settings: Settings) -> Problem:
    """Columns keep their roles, and their categories are learnt again."""
    frame = as_frame(sample.X)
    old.schema.encode(frame.head(0))
    roles = {column.name: column.role for column in old.schema.columns if column.name in old.schema.used}
    features = replace(sample, X=used_columns(old.schema, frame))
    cv = None if isinstance(settings.cv, list | tuple) else settings.cv  # Those folds were for other rows.
    problem = Problem.build(features, old.target, roles, cv, seed_of(settings, None))
    for constraint, name in (("groups kept together", "groups"), ("forward in time", "times")):
        if constraint in earlier.validation and constraint not in problem.validation:
            raise InputError(f"The search was validated with {constraint}. Give the new rows' {name} too.")
    return problem


def _with_unused_columns(new: Schema, old: Schema) -> Schema:
    """Ids and constants keep their places, for data that goes by position."""
    learnt = {column.name: column for column in new.columns}
    return Schema([learnt.get(column.name, column) for column in old.columns], old.named)


def _run_all(attempts: list[Attempt], runner: Runner) -> None:
    for attempt in attempts:
        runner.add(attempt)
    for ended in runner.finish_all():
        if ended.status != "complete":
            raise SearchError(f"The member '{ended.trial.learner}' failed on the new data: {ended.note}")


def _summary(
    key: str,
    recipe: Recipe,
    trainings: list[Training],
    predicted: np.ndarray,
    problem: Problem,
    library: Library,
    clock: Clock,
) -> Summary:
    """Each member is one trial, under the number that it had in the search."""
    scorer = library.scorer
    members = [replace(one.planned, score=library.score(one.oof_at())) for one in trainings]
    trials = [
        Trial(
            one.trial,
            one.learner,
            one.params,
            score=one.score,
            seconds=training.seconds,
            elapsed=clock.elapsed,
        )
        for one, training in zip(members, trainings, strict=True)
    ]
    return Summary(
        key=key,
        fingerprint=problem.fingerprint,
        metric=scorer.metric.name,
        direction=scorer.metric.direction,
        score=Judge(problem).score(scorer, predicted),
        baseline_score=library.score(scorer.baseline(library.y, library.weights)),
        best_single=min(members, key=lambda member: scorer.error_of(member.score)).trial,
        recipe=replace(recipe, members=sorted(members, key=lambda member: -member.weight)),
        trials=trials,
        curves=[],
        rows=len(problem.y),
        validation=problem.validation,
        notes=[
            "This is a refit, with no search. If the search saw these rows, the score is a little hopeful."
        ],
        warnings=serious_warnings(problem.schema, problem.table, problem.y, problem.target.task),
        busy_seconds=sum(trial.seconds for trial in trials),
    )
