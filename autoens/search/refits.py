"""Fits chosen members again on all rows, where that predicts better than their fold models do."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from autoens.search.library import Candidate, Pick
from autoens.search.members import MemberSearch
from autoens.search.runner import Attempt
from autoens.search.tuner import Plan
from autoens.store import Fit

NEARLY_ALL_ROWS = 0.92
FEW_FOLDS = 2
"""So few fold models leave rows unused between them, and are too few to gain much by averaging."""


@dataclass
class Refits:
    search: MemberSearch
    for_speed: bool = False
    """Whether to refit every member, because one model predicts sooner than several."""
    _ordered: set[tuple[Candidate, int]] = field(default_factory=set)

    def __post_init__(self) -> None:
        problem = self.search.ledger.problem
        self._share = max(len(fold.train) for fold in problem.folds) / len(problem.y)
        self._few_folds = len(problem.folds) <= FEW_FOLDS
        # In time order no fold model has seen the latest rows.
        self._in_time_order = problem.layout.times is not None

    def helps(self, candidate: Candidate) -> bool:
        more_rows = self._share < NEARLY_ALL_ROWS and candidate.fits[0].fraction == 1
        quicker = self.for_speed and self.search.folds > 1
        return self._in_time_order or quicker or (more_rows and (self._few_folds or candidate.learner.refit))

    def fits_of(self, pick: Pick) -> list[Fit]:
        """The fits that a member predicts with, in equal shares."""
        folded = pick.candidate.fits[: pick.replicas]
        refits = [pick.candidate.refits[fit.replica] for fit in folded if fit.replica in pick.candidate.refits]
        if self._few_folds and not (self.for_speed or self._in_time_order or pick.candidate.learner.refit):
            return folded + refits
        return refits or folded

    def seconds_for(self, candidate: Candidate) -> float:
        return 1.1 * candidate.fits[0].seconds / self._share

    def seconds_needed(self, members: Iterable[Candidate]) -> list[float]:
        return [self.seconds_for(member) for member in members if self.helps(member) for _ in member.fits]

    def propose(self, picks: Iterable[Pick], ends_by: float, seconds_left: float) -> Attempt | None:
        """The next refit for these members, in their order, that there is time for."""
        for pick in picks:
            candidate = pick.candidate
            for replica in range(pick.replicas if self.helps(candidate) else 0):
                done = replica in candidate.refits or (candidate, replica) in self._ordered
                if not done and self.seconds_for(candidate) <= seconds_left:
                    self._ordered.add((candidate, replica))
                    candidate.spoken_for = True
                    return self._attempt(candidate, replica, ends_by)
        return None

    def _attempt(self, candidate: Candidate, replica: int, ends_by: float) -> Attempt:
        plan = Plan(candidate.trial.params, candidate.fits[0].fraction, self.seconds_for(candidate))
        attempt = self.search.attempt(candidate.trial, plan, ends_by, replica)
        stages = candidate.refit_stages(-1) if candidate.learner.stages else None
        return replace(attempt, job=replace(attempt.job, stages=stages), folds=[None])
