"""Scores only as many folds as a budget can pay for."""

from __future__ import annotations

import math

from autoens.data.problem import Problem

SCORED_ROWS_AT_ONE_SECOND = 620


def affordable_folds(problem: Problem, seconds: float) -> int:
    """A few thousand rows are enough to choose and blend members. More folds then cost more than they tell."""
    wanted = SCORED_ROWS_AT_ONE_SECOND * math.sqrt(seconds)
    return math.ceil(min(len(problem.folds), wanted / len(problem.folds[-1].valid)))
