"""Drives the workers through the two phases of a search, inside the time that each can have."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from autoens.errors import SearchError
from autoens.plugin import Combiner
from autoens.search.assembly import Assembly
from autoens.search.library import Pick
from autoens.search.members import MemberSearch
from autoens.search.recipes import RecipeStudy
from autoens.search.refits import Refits
from autoens.search.runner import Attempt, Runner
from autoens.workers.inline import InlinePool

POLL_SECONDS = 0.2
RECIPE_SHARE = 0.025
"""The share of the budget for the recipe study."""
MOST_RECIPE_TRIALS = 60
WRAP_UP_SECONDS = 0.55
SECONDS_PER_MODEL_BYTE = 2e-8
"""Loading the chosen models, then saving and logging them."""


@dataclass
class Phases:
    members: MemberSearch
    tick: Callable[[str], None]
    """Called often, with the name of the phase."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.runner, self.clock, self.library = self.members.runner, self.members.clock, self.members.library
        self.refits = Refits(self.members)

    def search_members(self) -> None:
        if self.clock.timed:
            self._search_against_the_clock()
        else:
            self._search_in_rounds()
        if self.clock.interrupted:
            self.notes.append("The search was interrupted. This is the best ensemble found until then.")
        if not self.library.candidates:
            self._fit_anything()

    def search_recipes(self, combiners: Sequence[Combiner]) -> tuple[RecipeStudy, Assembly, float]:
        """The study, its winner and the winner's score. Workers refit the likely members meanwhile."""
        study = RecipeStudy(self.members.ledger, combiners, self._cost_of)
        likely = [
            pick for pick in study.shortlist if pick.candidate in self.library.blend and self.clock.timed
        ]
        trials = (
            MOST_RECIPE_TRIALS
            if self.members.max_trials is None
            else len(study.openings) + self.members.max_trials
        )
        started = time.monotonic()
        ends_by = min(max(self._wrap_up_at(), started), started + 4 * self._recipe_seconds)
        for done in range(min(trials, MOST_RECIPE_TRIALS, int(10 + min(self.clock.budget, 1e6) / 3))):
            # The estimate and the final blend that follow cost about three trials.
            reserve = 3 * (time.monotonic() - started) / max(done, 1)
            if (done >= 3 and study.verdicts) and (
                self.clock.interrupted or time.monotonic() + reserve > ends_by
            ):
                break
            self._keep_busy(lambda: self._next_refit(likely))
            study.step()
            self.tick("recipes")
        assembly = Assembly(study, study.winner(), self.refits)
        chosen = {pick.candidate.trial.number for pick in assembly.picks}
        self._finish(self.runner.stop("not needed", lambda attempt: attempt.trial.number not in chosen))
        self._keep_busy(lambda: self._next_refit(assembly.picks))
        score = study.estimate(assembly.design)
        self._work_through(lambda: self._next_refit(assembly.picks), "refits")
        return study, assembly, score

    def _search_against_the_clock(self) -> None:
        def propose() -> Attempt | None:
            if self.clock.spent and self.library.candidates:
                return None
            if attempt := self.members.propose(self._search_ends_at()):
                # Estimates are rough, and a little overrun is better than a lost trial.
                attempt.ends_by = min(attempt.ends_by + self._recipe_seconds / 2, self._wrap_up_at())
                return attempt
            # A worker with no trial left to run makes a start on the refits.
            blend = sorted(self.library.blend, key=lambda member: -self.library.blend[member])
            picks = [Pick(member, len(member.fits), member.best_stage) for member in blend]
            return self._next_refit(picks) if self._scoring() else None

        while not self.clock.interrupted:
            self._keep_busy(propose)
            if not self._scoring() and self.runner.wants_work:
                break
            self._finish(self.runner.advance(POLL_SECONDS))
            self.tick("members")
        self._finish(self.runner.stop("interrupted", lambda attempt: not attempt.is_refit))

    def _search_in_rounds(self) -> None:
        """Each round is planned whole and entered in order, so the number of workers changes nothing."""
        size = max(3, (self.members.max_trials or 0) // 8)
        while not self.clock.interrupted:
            attempts: list[Attempt] = []
            while len(attempts) < size and (attempt := self.members.propose(math.inf)):
                attempts.append(attempt)
                self.runner.add(attempt)
            if not attempts:
                break
            while self.runner.attempts and not self.clock.interrupted:
                self.runner.advance(POLL_SECONDS)
                self.tick("members")
            self.runner.stop("interrupted")
            self._finish(attempts)

    def _fit_anything(self) -> None:
        """With no time for a search, fit the cheapest learner here and now."""
        trials = self.members.ledger.trials
        failures = Counter(f"{trial.learner}: {trial.note}" for trial in trials if trial.status == "failed")
        failed = {trial.learner for trial in trials if trial.status == "failed"}
        tuners = [
            self.members.tuners[learner.name]
            for learner in self.members.learners
            if learner.name not in failed
        ]
        # Only a learner that states its cost can be trusted to come back.
        plans = {tuner: tuner.plan({}, 0.01) for tuner in tuners if tuner.learner.cost}
        if plans:
            tuner = min(plans, key=lambda tuner: plans[tuner].seconds)
            pool = InlinePool()
            pool.load(self.members.workload)
            runner = Runner(pool)
            runner.add(
                self.members.attempt(
                    self.members.ledger.new_trial(tuner.learner.name, plans[tuner].params),
                    plans[tuner],
                    math.inf,
                )
            )
            while runner.attempts:
                self._finish(runner.advance(0))
            self.notes.append(
                f"There was no time for a search, so this is one untuned {tuner.learner.name} model."
            )
        if not self.library.candidates:
            causes = "".join(f"\n  {cause} ({count}x)" for cause, count in failures.most_common(8))
            troubles = "".join(
                f"\n  {name} {tuner.trouble}" for name, tuner in self.members.tuners.items() if tuner.trouble
            )
            raise SearchError(
                f"Every trial failed:{causes}{troubles}"
                if failures
                else "No trial finished in time. Give a larger time budget."
            )

    def _work_through(self, propose: Callable[[], Attempt | None], phase: str) -> None:
        while not self.clock.interrupted:
            self._keep_busy(propose)
            if not self.runner.attempts:
                break
            self._finish(self.runner.advance(POLL_SECONDS))
            self.tick(phase)

    def _keep_busy(self, propose: Callable[[], Attempt | None]) -> None:
        self._finish(self.runner.advance(0))
        while self.runner.wants_work and not self.clock.interrupted and (attempt := propose()):
            self.runner.add(attempt)
            if attempt.status:
                break

    def _finish(self, attempts: Sequence[Attempt]) -> None:
        for attempt in attempts:
            self.members.finish(attempt)

    def _scoring(self) -> bool:
        return any(not attempt.is_refit for attempt in self.runner.attempts)

    def _next_refit(self, picks: Sequence[Pick]) -> Attempt | None:
        ends_by = self._wrap_up_at()
        return self.refits.propose(picks, ends_by, ends_by - time.monotonic())

    def _cost_of(self, pick: Pick) -> float:
        """What a member costs at predict, for settling near-ties."""
        candidate = pick.candidate
        share = candidate.stage_count(pick.stage) / max(candidate.fits[0].lengths)
        models = (
            pick.replicas if self.refits.helps(candidate) else sum(len(fit.lengths) for fit in self.refits.fits_of(pick))
        )
        return models * share * (candidate.fits[0].batch_seconds if self.clock.timed else 1.0)

    @property
    def _recipe_seconds(self) -> float:
        return min(0.2 + RECIPE_SHARE * self.clock.budget, 20.0) if self.clock.timed else math.inf

    def _wrap_up_at(self) -> float:
        size = sum(
            fit.size * (1.3 if self.refits.helps(member) else len(fit.lengths))
            for member in self.library.blend
            for fit in member.fits
        )
        return self.clock.deadline - min(
            WRAP_UP_SECONDS + SECONDS_PER_MODEL_BYTE * size, 0.2 * self.clock.budget
        )

    def _search_ends_at(self) -> float:
        """The recipe study and the refits share the cores after this."""
        refits = self.refits.seconds_needed(self.library.blend)
        shared = (sum(refits) + 1.5 * self._recipe_seconds) / self.runner.pool.size
        return self._wrap_up_at() - min(max(self._recipe_seconds, shared, *refits), 0.4 * self.clock.budget)
