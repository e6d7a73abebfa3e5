"""Compares learners: each is tuned for the same time on the same folds, then judged on many metrics."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.problem import Problem, Sample
from autoens.data.target import StatedTask, Target
from autoens.errors import AutoEnsError, InputError, SearchError
from autoens.estimators import AutoEns, AutoEnsClassifier, AutoEnsRegressor
from autoens.judging import Judge
from autoens.lineup import chosen_learners
from autoens.plugin import Learner
from autoens.scoring import Scorer
from autoens.search.clock import Clock
from autoens.settings import Settings

USUAL_METRICS = {
    "binary": ("log_loss", "roc_auc", "accuracy", "f1", "average_precision", "brier"),
    "multiclass": ("log_loss", "roc_auc", "accuracy", "balanced_accuracy", "f1", "brier"),
    "regression": ("rmse", "mae", "r2"),
}
EVERYONE = "all learners"


@dataclass(frozen=True)
class Comparison:
    """Every score is out of fold. A gap is in the metric's units, and is positive when it means worse."""

    scores: pd.DataFrame
    """Learner x metric, the best by the first metric on top."""
    baseline: pd.Series
    """For each metric, the score of a prediction that ignores the features."""
    normalised: pd.DataFrame
    """Learner x metric, with the baseline at 0 and the best learner at 1."""
    intervals: pd.DataFrame
    """For each metric and learner: its `gap` to the best, from `low` to `high` with 95% confidence."""
    ensembles: pd.DataFrame
    """By the first metric: the blend of all learners, and the blend without each, with its `gap` to that."""
    searches: pd.DataFrame
    """For each learner: its finished `trials`, the `seconds` that its search took, and its best `params`."""
    notes: list[str]
    """Why any learner is missing."""


def compare(
    X: Any,
    y: Any,
    learners: Sequence[Any] | None = None,
    metrics: Sequence[Any] | None = None,
    time_budget: float | None = 10,
    *,
    task: StatedTask = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    random_state: int = 0,
    on_learner: Callable[[str], None] = lambda name: None,
    **settings: Any,
) -> Comparison:
    """Tune each learner for `time_budget` seconds on the first metric, and compare their best trials.

    Other keywords, such as `max_trials`, `cv`, `n_jobs` and `tracking`, are the estimators' own.
    """
    sample = Sample(X, y, sample_weight, groups, times)
    target = Target.infer(y, task, settings.get("positive"))
    checked = Settings(time_budget, learners=learners, **settings)
    entrants, scorers = chosen_learners(checked.learners, target.task), _scorers(metrics, target)
    problem = Problem.build(sample, target, checked.roles, checked.cv, random_state)
    for scorer in scorers:
        scorer.check(problem.y, problem.weights)

    estimator = AutoEnsRegressor if target.task == "regression" else AutoEnsClassifier
    # A splitter may shuffle anew at each call, so every search is given the folds themselves.
    settings = {"verbose": 0, **settings, "cv": problem.folds, "random_state": random_state}
    settings |= {"metric": scorers[0].metric, "combiners": ["best"]}
    finishes, notes = {}, []
    for learner in entrants:
        on_learner(learner.name)
        try:
            model = estimator(time_budget, learners=[learner], **settings)
            finishes[learner.name] = _tune(model, learner, sample)
        except AutoEnsError as error:
            notes.append(f"'{learner.name}' is left out. {error}")
    if not finishes:
        raise SearchError("\n".join(["No learner finished a trial.", *notes]))
    return _comparison(finishes, problem, scorers, notes)


def _scorers(metrics: Sequence[Any] | None, target: Target) -> list[Scorer]:
    given = [metrics] if isinstance(metrics, str) else metrics or USUAL_METRICS[target.task]
    scorers = [Scorer.resolve(metric, target) for metric in given]
    if len({scorer.metric.name for scorer in scorers}) < len(scorers):
        raise InputError("A metric is given twice.")
    return scorers


@dataclass(frozen=True)
class Finish:
    """A learner's best trial."""

    predicted: np.ndarray
    search: dict[str, Any]


def _tune(model: AutoEns, learner: Learner, sample: Sample) -> Finish:
    # In this process, the first learner would pay for the imports of all the others.
    for module in ("autoens.run", *learner.requires):
        importlib.import_module(module)
    board = model.fit_sample(sample, Clock()).leaderboard_
    # A search also tries boosted forms of its learner, which are other learners here.
    own = board[(board["learner"] == learner.name) & (board["status"] == "complete")]
    best = own[own["trial"].isin(list(model.oof_predictions_))].iloc[0]
    search = {"trials": len(own), "seconds": model.summary_.seconds, "params": best["params"]}
    return Finish(model.oof_predictions_[best["trial"]], search)


def _comparison(
    finishes: dict[str, Finish], problem: Problem, scorers: list[Scorer], notes: list[str]
) -> Comparison:
    judge = Judge(problem)
    oof = {name: finish.predicted for name, finish in finishes.items()}
    by_metric = {scorer.metric.name: judge.standings(scorer, oof) for scorer in scorers}
    order = by_metric[scorers[0].metric.name].sort_values("gap", kind="stable").index
    scores = pd.DataFrame({metric: table["score"] for metric, table in by_metric.items()}).loc[order]
    baseline = pd.Series({scorer.metric.name: judge.baseline(scorer) for scorer in scorers})
    normalised = {
        metric: _normalised(scores[metric], baseline[metric], scorer)
        for metric, scorer in zip(scores, scorers, strict=True)
    }
    teams = {EVERYONE: list(order)}
    if len(order) > 1:
        teams |= {f"without {name}": list(order.drop(name)) for name in order}
    blends = {title: judge.blend(scorers[0], [oof[name] for name in team]) for title, team in teams.items()}
    intervals = {metric: table.loc[order, ["gap", "low", "high"]] for metric, table in by_metric.items()}
    return Comparison(
        scores=scores,
        baseline=baseline,
        normalised=pd.DataFrame(normalised),
        intervals=pd.concat(intervals, names=["metric", "learner"]),
        ensembles=judge.standings(scorers[0], blends, reference=EVERYONE),
        searches=pd.DataFrame([finishes[name].search for name in order], index=order),
        notes=notes,
    )


def _normalised(scores: pd.Series, baseline: float, scorer: Scorer) -> pd.Series:
    errors, zero = scores.map(scorer.error_of), scorer.error_of(baseline)
    if zero <= errors.min():
        # The prior is perfectly calibrated, for one. Where no learner beats it, the worst learner is 0.
        zero = errors.max()
    return (zero - errors) / (zero - errors.min()) if zero > errors.min() else pd.Series(1.0, scores.index)
