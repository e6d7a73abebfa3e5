"""Drives the workers through the two phases of a search, inside the time that each can have."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from autoens.plugin import Combiner
from autoens.search.assembly import Assembly
from autoens.search.fallback import fit_anything
from autoens.search.latency import LatencyLimit
from autoens.search.lessons import Lessons
from autoens.search.library import Pick
from autoens.search.members import MemberSearch
from autoens.search.recipes import RecipeStudy
from autoens.search.refits import Refits
from autoens.search.runner import POLL_SECONDS, Attempt
from autoens.search.timetable import Timetable

FEWEST_RECIPE_TRIALS, MOST_RECIPE_TRIALS = 3, 60


@dataclass
class Phases:
    members: MemberSearch
    combiners: Sequence[Combiner]
    tick: Callable[[str], None]
    """Called often, with the name of the phase."""
    notes: list[str] = field(default_factory=list)
    latency: LatencyLimit | None = None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.runner, self.clock, self.library = self.members.runner, self.members.clock, self.members.library
        self.library.latency = self.latency
        self.refits = Refits(self.members)
        self.lessons = Lessons(self.members, self.combiners)
        self.timetable = Timetable(self.members, self.refits)

    def search_members(self) -> None:
        if self.clock.timed:
            self._search_against_the_clock()
        else:
            self._search_in_rounds()
        if self.clock.interrupted:
            self.notes.append("The search was interrupted. This is the best ensemble found until then.")
        if not self.library.candidates:
            self.notes.append(fit_anything(self.members))

    def search_recipes(self) -> tuple[RecipeStudy, Assembly, float]:
        """The study, its winner and the winner's score. Workers refit the likely members meanwhile."""
        study = RecipeStudy(self.members.ledger, self.combiners, self.refits)
        self._run_recipe_trials(study)
        assembly = Assembly(study, study.winner(), self.refits)
        chosen = {pick.candidate.trial.number for pick in assembly.picks}
        self._finish(self.runner.stop("not needed", lambda attempt: attempt.trial.number not in chosen))
        self._keep_busy(lambda: self._next_refit(assembly.picks))
        score = study.estimate(assembly.design)
        self._finish_refits(assembly)
        if self.latency and (quicker := self._within(self.latency, study, assembly)) is not assembly:
            return study, quicker, study.estimate(quicker.design)
        return study, assembly, score

    def _search_against_the_clock(self) -> None:
        while not self.clock.interrupted:
            self._keep_busy(self._next_in_time)
            if not self._scoring() and self.runner.wants_work:
                break
            self._finish(self.runner.advance(POLL_SECONDS))
            self.tick("members")
        self._finish(self.runner.stop("interrupted", lambda attempt: not attempt.is_refit))

    def _next_in_time(self) -> Attempt | None:
        if self.clock.spent and self.library.candidates:
            return None
        timetable = self.timetable
        trials_end_at = timetable.trials_end_at
        planned_end = min(trials_end_at, timetable.own_refit_starts_by)
        # A student's refit is long, and would leave the other workers idle at the end.
        student = self.library.graduate()
        if student and (refit := self._next_refit([Pick(student, 1, student.best_stage)])):
            return refit
        if attempt := self._next_trial(planned_end):
            # Estimates are rough, and a little overrun is better than a lost trial.
            attempt.ends_by = min(trials_end_at + timetable.recipe_seconds / 2, timetable.wrap_up_at)
            return attempt
        # A worker with no trial left to run makes a start on the refits.
        return self._next_refit(self.library.blend_picks()) if self._scoring() else None

    def _search_in_rounds(self) -> None:
        """Each round is planned whole and entered in order, so the number of workers changes nothing."""
        size = max(3, (self.members.max_trials or 0) // 8)
        while not self.clock.interrupted:
            attempts: list[Attempt] = []
            while len(attempts) < size and (attempt := self._next_trial(math.inf)):
                attempts.append(attempt)
                self.runner.add(attempt)
            if not attempts:
                break
            while self.runner.attempts and not self.clock.interrupted:
                self.runner.advance(POLL_SECONDS)
                self.tick("members")
            self.runner.stop("interrupted")
            self._finish(attempts)

    def _run_recipe_trials(self, study: RecipeStudy) -> None:
        listed = {pick.candidate for pick in study.shortlist} if self.clock.timed else set()
        likely = [pick for pick in self.library.blend_picks() if pick.candidate in listed]
        most = min(MOST_RECIPE_TRIALS, 10 + self.clock.budget / 3)
        most = min(most, len(study.openings) + (self.members.max_trials or math.inf))
        started = time.monotonic()
        ends_by = min(self.timetable.wrap_up_at, started + 4 * self.timetable.recipe_seconds)
        for done in range(int(most)):
            # The estimate and the final blend that follow cost about three trials.
            reserve = 3 * (time.monotonic() - started) / max(done, 1)
            out_of_time = self.clock.interrupted or time.monotonic() + reserve > ends_by
            if out_of_time and done >= FEWEST_RECIPE_TRIALS and study.verdicts:
                break
            self._keep_busy(lambda: self._next_refit(likely))
            study.step()
            self.tick("recipes")

    def _finish_refits(self, assembly: Assembly) -> None:
        def needed_or_spare() -> Attempt | None:
            needed = self._next_refit(assembly.picks)
            return needed or self.refits.propose_spare(assembly.weights, self.timetable.wrap_up_at)

        while not self.clock.interrupted:
            self._keep_busy(needed_or_spare)
            if not self.runner.attempts:
                break
            self._finish(self.runner.advance(POLL_SECONDS))
            self.tick("refits")

    def _within(self, limit: LatencyLimit, study: RecipeStudy, assembly: Assembly) -> Assembly:
        """Estimates chose the recipe. This measures it, and thins it for as long as it is too slow."""
        while not limit.is_kept_by(taken := limit.measure(assembly.ensemble(limit.views))):
            limit.member_seconds = 0.9 * sum(map(self.refits.row_seconds, assembly.picks))
            thinner = Assembly(study, study.designs.cut_to(assembly.design, assembly.picks), self.refits)
            if thinner.picks == assembly.picks:
                break
            assembly = thinner
        milliseconds = 1000 * taken.seconds
        report = (
            f"One row takes {milliseconds:.2g} ms to predict, and the limit is {limit.milliseconds:g} ms."
        )
        (self.notes if milliseconds <= limit.milliseconds else self.warnings).append(report)
        return assembly

    def _keep_busy(self, propose: Callable[[], Attempt | None]) -> None:
        self._finish(self.runner.advance(0))
        while self.runner.wants_work and not self.clock.interrupted and (attempt := propose()):
            self.runner.add(attempt)
            if attempt.status:
                break

    def _finish(self, attempts: Sequence[Attempt]) -> None:
        if self.latency:
            self.latency.retime()
        for attempt in attempts:
            self.members.finish(attempt)

    def _scoring(self) -> bool:
        return any(not attempt.is_refit for attempt in self.runner.attempts)

    def _next_trial(self, ends_by: float) -> Attempt | None:
        return self.lessons.propose(ends_by) or self.members.propose(ends_by, self.refits.needs_few_replicas)

    def _next_refit(self, picks: Sequence[Pick]) -> Attempt | None:
        return self.refits.propose(picks, self.timetable.wrap_up_at)
