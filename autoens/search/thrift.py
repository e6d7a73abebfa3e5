"""Scores only as many folds as a budget can pay for."""

import math

import numpy as np

from autoens.data.problem import Problem

SCORED_ROWS = 440
"""For one second of one core. The number grows with the square root of the time."""
RARE_SHARE = 0.06
"""A rarer class than this needs more rows scored."""


def affordable_folds(problem: Problem, core_seconds: float) -> int:
    """A few thousand rows are enough to choose and blend members. More then cost more than they tell."""
    wanted = SCORED_ROWS * math.sqrt(core_seconds)
    if problem.target.task == "binary":
        wanted *= max(1.0, RARE_SHARE * len(problem.y) / np.bincount(problem.y).min())
    return math.ceil(min(len(problem.folds), wanted / len(problem.folds[-1].valid)))
