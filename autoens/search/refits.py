"""Which models a member predicts with: those of its folds, or refits on all rows, or both."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autoens.distilling import Distilled
from autoens.plugin import FEW_ROWS
from autoens.search.growth import LEAST_WEIGHT
from autoens.search.latency import LatencyLimit
from autoens.search.library import Candidate, Pick
from autoens.search.members import MemberSearch
from autoens.search.runner import Attempt
from autoens.search.tuner import Plan
from autoens.store import Fit

NEARLY_ALL_ROWS = 0.92
LONGER_LESSON = 1.5
"""A student's refit has more made-up rows than its folds had."""
STAND_IN_BYTES = 10_000_000
"""Fold models stand in for a refit that came too late. Saving more than this would overrun the budget."""
MOST_REFITS, SPARE_BATCH_SECONDS = 8, 2.5e-4
"""Spare time buys more refits of a member, while it predicts a row in its weight's share of this time."""
FEW_ROWS_REFITS = 24
"""With few rows a fit is erratic, so the members share this many refits by weight, however slow they are."""


class Spare(NamedTuple):
    candidate: Candidate
    replica: int
    worth: float
    """The share of the blend that each of the member's models would carry without it."""


@dataclass
class Refits:
    search: MemberSearch
    _ordered: set[tuple[Candidate, int]] = field(default_factory=set)

    def __post_init__(self) -> None:
        problem = self.search.ledger.problem
        self._share = max(len(fold.train) for fold in problem.folds) / len(problem.y)
        self.folds_worth = 1.1 / self._share
        """How long a refit takes, in fits of one fold."""
        self._few_rows = len(problem.y) < FEW_ROWS  # One fit is then erratic, so the fold models stay too.
        self._in_time_order = problem.layout.times is not None

    @property
    def latency(self) -> LatencyLimit | None:
        return self.search.library.latency

    @property
    def single(self) -> bool:
        """Whether each replica must be one model: the latest in time order, or the fewest for speed."""
        if self._in_time_order or not self.latency:
            return self._in_time_order
        fits = [fit for member in self.search.library.blend for fit in member.fits]
        seconds = sum(self.latency.as_member(fit.one_row) * (len(fit.lengths) + 1) for fit in fits)
        return seconds > self.latency.member_seconds

    @property
    def rationed(self) -> bool:
        """Whether a limit on latency holds each replica to one model."""
        return bool(self.latency) and self.single

    def helps(self, candidate: Candidate) -> bool:
        return self._in_time_order or (self._share < NEARLY_ALL_ROWS and candidate.fits[0].fraction == 1)

    def needs_few_replicas(self, candidate: Candidate) -> bool:
        """Whether a spare refit would do what another replica does, or there is no time to run either."""
        if self.latency:
            return self.single
        return self._allows_spares(candidate) and self.helps(candidate) and not self._few_rows

    def models_per_replica(self, candidate: Candidate) -> int:
        if self.single or self._only_refits(candidate):
            return 1
        return self.search.folds + self.helps(candidate)

    def fits_of(self, pick: Pick) -> list[Fit]:
        """The fits that a member predicts with."""
        folded, made = pick.candidate.fits[: pick.replicas], pick.candidate.refits
        refits = [
            made[replica] for replica in sorted(made) if replica < pick.replicas or self._has_spares(pick)
        ]
        return (refits or folded) if self._replaces_folds(pick.candidate) else folded + refits

    def models_kept(self, candidate: Candidate, fit: Fit) -> int:
        """How many of a fit's models predict, counted from the last: in time order it saw most rows."""
        if self.single:
            return 1
        stands_in = self.search.clock.timed and self._only_refits(candidate)
        return max(1, STAND_IN_BYTES // max(fit.size, 1)) if stands_in else len(fit.lengths)

    def row_seconds(self, pick: Pick) -> float:
        """To predict one row alone. Most of that is the same at any number of stages."""
        assert self.latency
        each = self.latency.as_member(pick.candidate.fits[0].one_row)
        return self._models(pick) * each * (0.5 + pick.stage_share / 2)

    def batch_cost(self, pick: Pick) -> float:
        """What a member costs for each row of a batch. With no clock, every model counts the same."""
        each = pick.candidate.fits[0].batch_seconds if self.search.clock.timed else 1.0
        return self._models(pick) * pick.stage_share * each

    def seconds_needed(self, members: Iterable[Candidate]) -> list[float]:
        return [self._seconds_for(member) for member in members if self.helps(member) for _ in member.fits]

    def seconds_for_spares(self) -> float:
        """For those that the running blend's members would gain most from."""
        library = self.search.library
        spares = self._spares({pick: library.blend[pick.candidate] for pick in library.blend_picks()})
        least = 0 if self._few_rows else LEAST_WEIGHT
        return sum(self._seconds_for(spare.candidate) for spare in spares if spare.worth >= least)

    def propose(self, picks: Iterable[Pick], ends_by: float) -> Attempt | None:
        """The next refit for these members, in their order, that there is time for."""
        wanted = ((pick.candidate, replica) for pick in picks for replica in range(pick.replicas))
        return self._first_in_time(wanted, ends_by)

    def propose_spare(self, shares: Mapping[Pick, float], ends_by: float) -> Attempt | None:
        """A refit with another seed. It needs no folds, since a mean of more seeds is never the worse bet."""
        spares = sorted(self._spares(shares), key=lambda spare: -spare.worth)
        return self._first_in_time(((spare.candidate, spare.replica) for spare in spares), ends_by)

    def _spares(self, shares: Mapping[Pick, float]) -> list[Spare]:
        return [
            Spare(pick.candidate, replica, share / replica)
            for pick, share in shares.items()
            if self._has_spares(pick) and self.helps(pick.candidate)
            for replica in range(pick.replicas, self._most_refits(pick.candidate.fits[0], share))
        ]

    def _has_spares(self, pick: Pick) -> bool:
        return pick.replicas == len(pick.candidate.fits) and self._allows_spares(pick.candidate)

    def _allows_spares(self, candidate: Candidate) -> bool:
        varies = candidate.learner.randomised and "bag_count" not in candidate.learner.fixed
        return varies and self.search.clock.timed and not self.latency

    def _most_refits(self, fit: Fit, share: float) -> int:
        quick = share * SPARE_BATCH_SECONDS / max(fit.batch_seconds, 1e-9)
        steady = share * FEW_ROWS_REFITS if self._few_rows else 0
        return int(min(MOST_REFITS, max(quick, steady), STAND_IN_BYTES / max(fit.size, 1)))

    def _first_in_time(self, wanted: Iterable[tuple[Candidate, int]], ends_by: float) -> Attempt | None:
        for candidate, replica in wanted:
            done = replica in candidate.refits or (candidate, replica) in self._ordered
            if (
                self.helps(candidate)
                and not done
                and time.monotonic() + self._seconds_for(candidate) <= ends_by
            ):
                self._ordered.add((candidate, replica))
                candidate.spoken_for = True
                return self._attempt(candidate, replica, ends_by)
        return None

    def _only_refits(self, candidate: Candidate) -> bool:
        return self.helps(candidate) and self._replaces_folds(candidate)

    def _replaces_folds(self, candidate: Candidate) -> bool:
        return self.single or candidate.learner.refit or not self._few_rows

    def _models(self, pick: Pick) -> int:
        return pick.replicas * self.models_per_replica(pick.candidate)

    def _seconds_for(self, candidate: Candidate) -> float:
        extra = LONGER_LESSON if isinstance(candidate.learner, Distilled) else 1.0
        return extra * self.folds_worth * candidate.fits[0].seconds

    def _attempt(self, candidate: Candidate, replica: int, ends_by: float) -> Attempt:
        plan = Plan(candidate.trial.params, candidate.fits[0].fraction, self._seconds_for(candidate))
        attempt = self.search.attempt(candidate.trial, plan, ends_by, replica)
        stages = candidate.refit_stages(-1) if candidate.learner.stages else None
        return replace(attempt, job=replace(attempt.job, stages=stages), folds=[None])
