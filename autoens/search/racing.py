"""Decides from a trial's first folds whether the rest are worth running."""

import numpy as np

from autoens.data.problem import Problem
from autoens.search.ledger import Ledger
from autoens.search.library import Candidate, Library
from autoens.search.runner import Attempt

HEAT_ROWS = 500
TRIAL_WEIGHT, LEAST_GAIN = 0.15, 5e-4


def heat_folds(problem: Problem) -> int:
    return 1 if len(problem.folds[0].valid) >= HEAT_ROWS else 2


def goes_on(ledger: Ledger, attempt: Attempt) -> bool:
    """Whether, on the folds so far, a trial beats its learner's best or helps the blend."""
    library = ledger.library
    rival = library.best_by_learner().get(attempt.trial.learner)
    if rival is None:
        return True
    rows, margins = ledger.margins_so_far(attempt)
    blend = library.blend_margins[rows]
    joined = (1 - TRIAL_WEIGHT) * blend + TRIAL_WEIGHT * margins
    before, after = library.mean_loss(np.stack([blend, joined]), rows)
    return after < (1 - LEAST_GAIN) * before or _beats(rival, library, attempt, rows, margins)


def keeps_up(ledger: Ledger, attempt: Attempt) -> bool:
    """Whether, on the folds so far, a trial is about as good as the best of any learner."""
    rival = min(ledger.library.candidates.values(), key=lambda one: one.loss)
    return _beats(rival, ledger.library, attempt, *ledger.margins_so_far(attempt), ledger.library.leeway)


def _beats(
    rival: Candidate,
    library: Library,
    attempt: Attempt,
    rows: np.ndarray,
    margins: np.ndarray,
    leeway: float = 1.0,
) -> bool:
    own, rivals = library.mean_loss(np.stack([margins, rival.margins[rival.best_stage, rows]]), rows)
    if is_beaten := own > leeway * rivals:
        attempt.trial.relative_error = float(own / max(rivals, 1e-300))
    return not is_beaten
