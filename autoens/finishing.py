"""The last step of a fit: what is learnt from the finished blend's out-of-fold predictions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from autoens.background import Background
from autoens.data.problem import Problem
from autoens.decisions import Rule
from autoens.diagnostics import OutOfFold, diagnose
from autoens.ensemble import Ensemble
from autoens.intervals import Intervals
from autoens.scoring import Scorer
from autoens.summary import Subject, Summary


def finish(
    ensemble: Ensemble,
    summary: Summary,
    problem: Problem,
    scorer: Scorer,
    rule: Rule | None,
    predicted: np.ndarray,
    members: Mapping[int, OutOfFold],
) -> Ensemble:
    """The ensemble with its threshold or intervals, and its background.

    The summary gains the diagnostics. `predicted` is the blend's, and `members` go by trial number.
    """
    target, rows = problem.target, problem.scored
    y, weights = problem.y[rows], np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if target.classes is None:
        intervals = Intervals.fit(predicted[:, 0], y, weights, problem.hashes[rows], ensemble.memory)
        ensemble = replace(ensemble, intervals=intervals)
    elif rule:
        decision = rule.decide(predicted[:, target.positive], y == target.positive, weights)
        ensemble = replace(ensemble, tilt=decision.tilt(target.positive))
        (summary.notes if decision.met else summary.warnings).append(str(decision))
        if scorer.metric.reads == "labels":  # The score must describe the labels that `predict` gives.
            summary.score = scorer.score(predicted * ensemble.tilt, y, weights)

    named = {member.name: members[member.trial] for member in summary.recipe.members}
    summary.diagnostics = diagnose(target, predicted, ensemble.tilt, y, weights, named, scorer.loss)
    binary = target.task == "binary"
    summary.subject = Subject(
        target=target.name,
        task=target.task,
        roles=dict(Counter(column.role for column in problem.schema.columns)),
        positive=str(target.decode(np.array(target.positive))) if binary else None,
        threshold=ensemble.threshold if binary else None,
    )
    background = Background.fit(problem.schema, problem.table, problem.hashes, problem.weights)
    return replace(ensemble, background=background)
