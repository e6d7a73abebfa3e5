"""Chooses among scored recipes without being fooled by noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autoens.search.designs import Design

BLOCKS = 8
NEAR_TIE = 5e-4


@dataclass(frozen=True)
class Verdict:
    design: Design
    error: float
    """The user's metric, with lower being better."""
    block_errors: np.ndarray
    """The same on each of `BLOCKS` like parts of the rows."""
    row_losses: np.ndarray
    """The smooth loss of each row, times its weight."""
    cost: float

    def doubt_against(self, other: Verdict) -> float:
        """The standard error of the gap between two recipes."""
        defined = np.isfinite(self.block_errors) & np.isfinite(other.block_errors)
        gaps = self.block_errors[defined] - other.block_errors[defined]
        return float(gaps.std(ddof=1) / np.sqrt(len(gaps))) if len(gaps) > 1 else 0.0

    def loss_surely_within(self, other: Verdict, share: float, standard_errors: float) -> bool:
        """Whether the loss is at most this share above the other's, even with bad luck allowed for."""
        gaps = self.row_losses - other.row_losses
        worst = gaps.mean() + standard_errors * gaps.std() / np.sqrt(len(gaps))
        return bool(worst <= share * abs(other.row_losses.mean()))


def choose(verdicts: Sequence[Verdict]) -> Verdict:
    """The first recipe, unless another beats it by more than noise. Of near-ties, the cheapest.

    A metric can be too bumpy to tell, so the smooth loss must agree.
    """
    # The luckiest of n equal recipes leads by about this many standard errors.
    first, luck = verdicts[0], np.sqrt(2 * np.log(len(verdicts) + 1))
    sound = [verdict for verdict in verdicts if verdict.loss_surely_within(first, 0.0, luck)]
    best = min(sound, key=lambda one: one.error + luck * one.doubt_against(first))
    ties = [
        verdict
        for verdict in verdicts
        if verdict.error <= best.error + NEAR_TIE * abs(best.error)
        and verdict.loss_surely_within(best, NEAR_TIE, luck)
    ]
    return min(ties, key=lambda verdict: verdict.cost)
