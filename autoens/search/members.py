"""Decides what to train next: a new trial for some learner, or more of a member that the blend uses."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from autoens.distilling import Distilled
from autoens.fitting import Job, Workload
from autoens.plugin import FEW_ROWS, Learner
from autoens.search import racing
from autoens.search.growth import Growth, MemberTest
from autoens.search.ledger import Ledger
from autoens.search.pacing import Pacing
from autoens.search.runner import Attempt, Runner
from autoens.search.tuner import OVERSPEND, Plan, Tuner
from autoens.summary import RECIPE, Trial

GROW_FROM = 0.5
"""The share of the budget after which growing the blend's members comes before new trials."""
HALF_CLAIM_TRIALS = 20
"""Each trial of a learner adds less than the last. After this many, its claim on time is halved."""
TRIALS_PER_REPLICA, TRIALS_PER_GROWN_TRIAL = 4, 6
"""How a count of trials is shared out."""


@dataclass
class MemberSearch:
    ledger: Ledger
    runner: Runner
    learners: Sequence[Learner]
    wrapped: Mapping[str, Sequence[Learner]]
    """For a learner's name, its wrapped forms that are worth trying unasked."""
    workload: Workload
    max_trials: int | None
    students: Sequence[Distilled] = ()
    tuners: dict[str, Tuner] = field(init=False)

    def __post_init__(self) -> None:
        problem, self.library, self.clock = self.ledger.problem, self.ledger.library, self.ledger.clock
        self.folds = len(problem.folds)
        self.pacing = Pacing(self.clock, self.runner, self.folds, len(problem.y))
        groups = (*self.wrapped.values(), self.students, self.learners)
        everyone = {one.name: one for group in groups for one in group}
        self.ledger.restore(everyone.get)

        seed = problem.seed + len(self.ledger.trials)  # An earlier run's seed would repeat its random trials.
        views, slowness = self.workload.views, list[float]()
        self.tuners = {
            name: Tuner(learner, views[learner.view].info, seed + zlib.crc32(name.encode()), slowness)
            for name, learner in everyone.items()
        }
        earlier = [trial for trial in self.ledger.trials if trial.learner != RECIPE]
        for trial in earlier:
            if tuner := self.tuners.get(trial.learner):
                tuner.spent += trial.seconds
                self._tell(tuner, trial)

        self.trials_left = (self.max_trials or math.inf) - sum(one.status != "stopped" for one in earlier)
        replicas = math.ceil(self.max_trials / TRIALS_PER_REPLICA) if self.max_trials else math.inf
        replicas -= sum(len(candidate.fits) - 1 for candidate in self.library.candidates.values())
        self._growth = Growth(self.library, self.tuners, self.wrapped, self.pacing, replicas)

    @property
    def progress(self) -> float:
        """The share of the budget, or of the trials, that is spent."""
        of_trials = 1 - self.trials_left / self.max_trials if self.max_trials else 0.0
        return max(self.clock.elapsed / self.clock.budget, of_trials)

    def propose(self, ends_by: float, needs_few_replicas: MemberTest) -> Attempt | None:
        """The most useful attempt that can end in time, if there is one."""
        few_left = self.trials_left <= (self.max_trials or 0) // TRIALS_PER_GROWN_TRIAL
        if few_left or self.clock.elapsed > GROW_FROM * self.clock.budget:
            return self._grow(ends_by, needs_few_replicas) or self._explore(ends_by)
        return self._explore(ends_by) or self._grow(ends_by, needs_few_replicas)

    def finish(self, attempt: Attempt) -> None:
        gain = self.ledger.enter(attempt)
        job, tuner = attempt.job, self.tuners[attempt.job.learner.name]
        if attempt.is_refit:
            return
        declared = self.folds * tuner.seconds_for(job.params, job.fraction)
        seconds = self.pacing.charge(attempt.seconds if self.clock.timed else declared)
        if self.clock.timed and attempt.status != "failed" and attempt.results:
            tuner.measure(job.params, job.fraction, attempt.expected)
        if job.replica == 0:
            tuner.spent += seconds
            tuner.recent_gain = (tuner.recent_gain + gain / seconds) / 2
            self._tell(tuner, attempt.trial)

    def attempt(self, trial: Trial, plan: Plan, ends_by: float, replica: int = 0) -> Attempt:
        learner = self.tuners[trial.learner].learner
        seed = int(np.random.default_rng([self.ledger.problem.seed, trial.number, replica]).integers(2**30))
        stages = learner.fixed.get(learner.stages) if learner.stages else None
        limited = self.clock.timed and not stages
        seconds = max(OVERSPEND * plan.seconds, self.pacing.allowance) if limited else math.inf
        job = Job(learner, plan.params, None, seed, seconds, replica, plan.fraction, stages)
        return Attempt(trial, job, list(range(self.folds)), plan.seconds, ends_by)

    def new_trial(self, tuner: Tuner, plan: Plan, ends_by: float) -> Attempt:
        self.trials_left -= 1
        return self.attempt(self.ledger.new_trial(tuner.learner.name, plan.params), plan, ends_by)

    def _explore(self, ends_by: float) -> Attempt | None:
        """A new trial, for the learner that is furthest behind its fair share of the time."""
        if self.trials_left <= 0:
            return None
        room = self.pacing.room(ends_by)
        allowance = min(self.pacing.allowance, room)
        tuners = [self.tuners[learner.name] for learner in self.learners]
        if room < self.pacing.allowance:  # The last seconds would all go to whatever is quick and useless.
            tuners = [tuner for tuner in tuners if not tuner.spent or self.library.reliance_on(tuner.learner)]
        for tuner in sorted(tuners, key=lambda tuner: self._lead(tuner, allowance)):
            useful = self.library.useful_trials(tuner.learner)
            if tuner.likely_seconds(allowance) > room or not (proposal := tuner.propose(useful)):
                continue
            plan = tuner.first_plan(proposal.params, allowance)
            if plan.seconds > room:
                continue
            attempt = self.new_trial(tuner, plan, ends_by)
            tuner.take(attempt.trial)
            heat = racing.heat_folds(self.ledger.problem)
            # Short folds tell too little to end an opening on.
            if proposal.asked or (tuner.spent and heat == 1):
                attempt.heat = heat
                attempt.race = partial(racing.goes_on, self.ledger)
            elif not tuner.spent and not tuner.learner.cost:
                attempt.heat = 1  # A stranger may hang, so it starts on one worker only.
            return attempt
        return None

    def _lead(self, tuner: Tuner, allowance: float) -> tuple[bool, bool, float]:
        """The time that a learner will have had after its next trial, over its claim on time."""
        under_way = [one.expected for one in self.runner.attempts if one.trial.learner == tuner.learner.name]
        to_come = [*under_way, max(tuner.likely_seconds(allowance), allowance / 5)]
        time_used = tuner.spent + sum(self.pacing.charge(self.folds * seconds) for seconds in to_come)
        # Where trials are counted, each learner has one before any has two.
        had_a_turn = self.max_trials is not None and bool(tuner.spent or under_way)
        claim = (0.1 + self._evidence(tuner)) * max(tuner.learner.priority(tuner.info), 1e-9)
        # With few rows, the recipe seldom gets to use a tuned trial.
        can_wait = len(self.library.y) < FEW_ROWS and not tuner.has_openings
        return had_a_turn, can_wait, time_used * (1 + tuner.trials / HALF_CLAIM_TRIALS) / claim

    def _evidence(self, tuner: Tuner) -> float:
        """From 0 to 1: how much the blend relies on a learner, and how much of its recent gains it made."""
        if not tuner.spent:
            return 0.5
        gains = sum(other.recent_gain for other in self.tuners.values())
        reliance = self.library.reliance_on(tuner.learner)
        return min(reliance, 0.7) + (0.3 * tuner.recent_gain / gains if gains else 0)

    def _grow(self, ends_by: float, needs_few_replicas: MemberTest) -> Attempt | None:
        if not (step := self._growth.take(ends_by, needs_few_replicas, new_trials=self.trials_left > 0)):
            return None
        if step.replica:
            return self.attempt(step.member.trial, step.plan, ends_by, step.replica)
        return self.new_trial(step.tuner, step.plan, ends_by)

    def _tell(self, tuner: Tuner, trial: Trial) -> None:
        candidate, scorer = self.library.candidates.get(trial.number), self.library.scorer
        if not candidate:
            return tuner.tell(trial, None)
        value = candidate.loss  # Metrics of labels and ranks are too bumpy to tune on.
        if trial.score is not None and scorer.metric.reads == "values":
            value = scorer.error_of(trial.score)
        return tuner.tell(trial, value + abs(value) * self.library.handicap(candidate))
