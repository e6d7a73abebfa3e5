"""A run, phase by phase.

table -> schema and folds -> a study for each learner -> growth -> the recipe study -> finish, save, log
"""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from autoens import lineup, persist
from autoens.data.inspection import serious_warnings
from autoens.data.problem import Problem, Sample
from autoens.data.target import Target
from autoens.data.views import Views
from autoens.ensemble import Ensemble
from autoens.finishing import finish
from autoens.fitting import Workload
from autoens.plugin import Learner
from autoens.report.progress import Progress, display_for
from autoens.scoring import Scorer
from autoens.search.assembly import Assembly, curves_of
from autoens.search.clock import Clock
from autoens.search.latency import LatencyLimit
from autoens.search.ledger import Ledger
from autoens.search.library import Library
from autoens.search.members import MemberSearch
from autoens.search.phases import Phases
from autoens.search.runner import Runner
from autoens.search.studies import quiet_optuna
from autoens.search.thrift import affordable_folds
from autoens.services import Services, services_for
from autoens.settings import Settings
from autoens.summary import RECIPE, Summary
from autoens.threads import one_blas_thread


@dataclass(frozen=True)
class Outcome:
    ensemble: Ensemble
    summary: Summary
    studies: dict[str, Any]
    scored_rows: np.ndarray
    oof: dict[int | str, np.ndarray]
    """For each finished trial by number, and for the "ensemble": scored rows x outputs."""


def run(sample: Sample, target: Target, settings: Settings, clock: Clock) -> Outcome:
    scorer, rule = Scorer.resolve(settings.metric, target), settings.chosen_rule(target.task)
    learners = lineup.chosen_learners(settings.learners, target.task)
    combiners = lineup.chosen_combiners(settings.combiners, target.task)
    limit = settings.max_latency_ms
    students = [lineup.student_of(one, learners) for one in learners if limit and one.student]

    # Workers and MLflow start first, so that their imports overlap with preparing the table.
    with services_for(settings, clock) as services, quiet_optuna(), one_blas_thread():
        store, pool, tracker = services.store, services.pool, services.tracker
        earlier, store.metric = store.header(), scorer.metric.name
        problem = _problem(sample, target, settings, earlier, core_seconds=clock.budget * pool.size)
        scorer.check(problem.y, problem.weights)
        views, workload = workload_of(problem, [*learners, *students], scorer)
        infos = {name: rows.info for name, rows in workload.views.items()}
        learners, notes = lineup.suited(learners, infos)
        warnings = serious_warnings(problem.schema, problem.table, problem.y, target.task)

        key = earlier["key"] if earlier else uuid.uuid4().hex
        store.begin(key, _identity(problem), settings.to_json())
        clock.resume_after(max((event["elapsed"] for event in store.events()), default=0.0))
        pool.load(workload, learners)
        library = Library(problem, scorer)
        ledger = Ledger(problem, library, store, clock, tracker.log_trial)
        wrappings = lineup.automatic_wrappings(learners)
        members = MemberSearch(
            ledger, Runner(pool), learners, wrappings, workload, settings.max_trials, students
        )
        tracker.begin(key, problem, scorer.metric.name, settings.to_json(), ledger.trials)

        with display_for(settings.verbose) as display, clock.catching_interrupts():
            display.begin(problem, scorer.metric.name, warnings)
            latency = LatencyLimit(limit, sample.X, problem, views) if limit else None
            phases = Phases(
                members, combiners, lambda phase: display.update(Progress.of(phase, ledger)), notes, latency
            )
            phases.search_members()
            study, assembly, score = phases.search_recipes()
            pool.close()

            summary = _summary(key, members, assembly, score, notes, warnings + phases.warnings)
            oof_of = {pick.candidate.trial.number: pick.oof_at for pick in assembly.picks}
            ensemble = finish(
                assembly.ensemble(views), summary, problem, scorer, rule, assembly.predicted, oof_of
            )
            for warning in summary.warnings[len(warnings) :]:
                display.warn(warning)
            store.record(clock.elapsed)
            publish(ensemble, summary, settings, services, clock)

    studies = {name: tuner.study for name, tuner in members.tuners.items()} | {RECIPE: study.study}
    oof: dict[int | str, np.ndarray] = {
        number: one.oof(1, one.best_stage) for number, one in library.candidates.items()
    }
    return Outcome(ensemble, summary, studies, problem.scored, oof | {"ensemble": assembly.predicted})


def _problem(
    sample: Sample, target: Target, settings: Settings, earlier: dict[str, Any] | None, core_seconds: float
) -> Problem:
    """Unless the user chose the folds, only as many are kept as the budget pays for."""
    problem = Problem.build(sample, target, settings.roles, settings.cv, seed_of(settings, earlier))
    if settings.cv is not None:
        return problem
    count = earlier["identity"]["fold count"] if earlier else affordable_folds(problem, core_seconds)
    return replace(problem, folds=problem.folds[-count:])


def seed_of(settings: Settings, earlier: dict[str, Any] | None) -> int:
    if settings.random_state is None:
        return earlier["identity"]["seed"] if earlier else int(np.random.default_rng().integers(2**31))
    return int(check_random_state(settings.random_state).randint(2**31))


def _identity(problem: Problem) -> dict[str, Any]:
    """What must be the same for a run to go on in the same folder."""
    folds = hashlib.sha256(b"".join(rows.tobytes() for fold in problem.folds for rows in fold))
    return {
        "data": problem.fingerprint,
        "seed": problem.seed,
        "folds": folds.hexdigest()[:16],
        "fold count": len(problem.folds),
    }


def workload_of(problem: Problem, learners: Sequence[Learner], scorer: Scorer) -> tuple[Views, Workload]:
    views, matrices = Views.fit_transform(problem.table, (learner.view for learner in learners))
    rows = {
        name: problem.rows(X, problem.info(views.levels(name), scorer.loss.kind))
        for name, X in matrices.items()
    }
    return views, Workload(rows, [(fold.train, fold.valid) for fold in problem.folds])


def _summary(
    key: str, members: MemberSearch, assembly: Assembly, score: float, notes: list[str], warnings: list[str]
) -> Summary:
    library, problem, scorer = members.library, members.ledger.problem, members.library.scorer
    return Summary(
        key=key,
        fingerprint=problem.fingerprint,
        metric=scorer.metric.name,
        direction=scorer.metric.direction,
        score=score,
        baseline_score=library.score(scorer.baseline(library.y, library.weights)),
        best_single=library.best_single().trial.number,
        recipe=assembly.recipe(),
        trials=members.ledger.trials,
        curves=curves_of(assembly.picks, library),
        rows=len(problem.y),
        validation=problem.validation,
        notes=notes,
        warnings=warnings,
        busy_seconds=members.runner.busy_seconds,
    )


def publish(
    ensemble: Ensemble, summary: Summary, settings: Settings, services: Services, clock: Clock
) -> None:
    """Save the model in the run folder, and log it. The summary gains the time taken and the MLflow run."""
    summary.seconds = clock.elapsed
    if settings.tracking or settings.run_dir:
        persist.save(ensemble, summary, settings.to_json(), services.store.model_file, compress=False)
    services.tracker.finish(summary, services.store.model_file)
    summary.seconds = clock.elapsed
