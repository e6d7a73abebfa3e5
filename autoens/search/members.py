"""Decides what to train next: a new trial for some learner, or more of a member that the blend uses."""

from __future__ import annotations

import math
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from autoens.fitting import Job, Workload
from autoens.plugin import Learner
from autoens.search.ledger import Ledger
from autoens.search.library import Candidate
from autoens.search.runner import Attempt, Runner
from autoens.search.tuner import Plan, Tuner
from autoens.summary import RECIPE, Trial

TRIAL_SHARE = 0.08
"""The share of all the cores' time that one new trial is allowed."""
UNTIMED_FIT_SECONDS = 2.0
GROW_FROM = 0.5
"""The share of the budget after which growing the blend's members comes before new trials."""
MOST_REPLICAS = 4
HEAT_ROWS = 500


@dataclass
class MemberSearch:
    ledger: Ledger
    runner: Runner
    learners: Sequence[Learner]
    wrapped: Mapping[str, Sequence[Learner]]
    """For a learner's name, its wrapped forms that are worth trying unasked."""
    workload: Workload
    max_trials: int | None
    tuners: dict[str, Tuner] = field(init=False)
    _grown: set[tuple[object, ...]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.library, self.clock = self.ledger.library, self.ledger.clock
        self.folds = len(self.ledger.problem.folds)
        everyone = {
            learner.name: learner for group in (*self.wrapped.values(), self.learners) for learner in group
        }
        self.ledger.restore(everyone.get)
        # An earlier run's seed would repeat its random trials.
        seed = self.ledger.problem.seed + len(self.ledger.trials)
        self.tuners = {
            name: Tuner(learner, self.workload.views[learner.view].info, seed + zlib.crc32(name.encode()))
            for name, learner in everyone.items()
        }
        earlier = [trial for trial in self.ledger.trials if trial.learner != RECIPE]
        self.trials_started = sum(trial.status != "stopped" for trial in earlier)
        for trial in earlier:
            if tuner := self.tuners.get(trial.learner):
                tuner.spent += trial.seconds
                self._tell(tuner, trial)
        self.replicas_left = math.inf if self.max_trials is None else -(-self.max_trials // 4)
        self.replicas_left -= sum(len(candidate.fits) - 1 for candidate in self.library.candidates.values())

    def propose(self, ends_by: float) -> Attempt | None:
        """The most useful attempt that can end in time, if there is one."""
        late = self.clock.elapsed > GROW_FROM * self.clock.budget or self._trials_left <= (self.max_trials or 0) // 6
        first, second = (self._grow, self._explore) if late else (self._explore, self._grow)
        return first(ends_by) or second(ends_by)

    def finish(self, attempt: Attempt) -> None:
        gain = self.ledger.enter(attempt)
        job, tuner = attempt.job, self.tuners[attempt.job.learner.name]
        if attempt.is_refit:
            return
        declared = self._cost(tuner.seconds_for(job.params, job.fraction))
        seconds = attempt.seconds + self._least_charge if self.clock.timed else declared
        if self.clock.timed and attempt.status != "failed" and attempt.results:
            tuner.measure(job.params, job.fraction, attempt.expected)
        if job.replica == 0:
            tuner.spent += seconds
            tuner.recent_gain = (tuner.recent_gain + gain / max(seconds, 1e-3)) / 2
            self._tell(tuner, attempt.trial)

    def attempt(self, trial: Trial, plan: Plan, ends_by: float, replica: int = 0) -> Attempt:
        learner = self.tuners[trial.learner].learner
        seed = int(np.random.default_rng([self.ledger.problem.seed, trial.number, replica]).integers(2**30))
        seconds = max(2.5 * plan.seconds, self._allowance()) if self.clock.timed else math.inf
        stages = learner.fixed.get(learner.stages) if learner.stages else None
        job = Job(
            learner, plan.params, None, seed, math.inf if stages else seconds, replica, plan.fraction, stages
        )
        return Attempt(trial, job, list(range(self.folds)), plan.seconds, ends_by)

    def _explore(self, ends_by: float) -> Attempt | None:
        """A new trial, for the learner that is furthest behind its fair share of the time."""
        if self._trials_left <= 0:
            return None
        allowance = min(self._allowance(), self._room(ends_by))
        tuners = [self.tuners[learner.name] for learner in self.learners]
        for tuner in sorted(tuners, key=lambda tuner: self._lead(tuner, allowance)):
            affordable = self._fits_in(tuner.first_plan(tuner.peek() or {}, allowance), ends_by)
            if not (proposal := affordable and tuner.propose()):
                continue
            plan = tuner.first_plan(proposal.params, allowance)
            if self._fits_in(plan, ends_by):
                attempt = self._new_trial(tuner, plan, ends_by)
                tuner.take(attempt.trial)
                if proposal.asked:
                    attempt.heat = 1 if len(self.ledger.problem.folds[0].valid) >= HEAT_ROWS else min(2, self.folds)
                    attempt.race = self._race
                elif not tuner.spent and not tuner.learner.cost:
                    attempt.heat = 1  # A stranger may hang, so it starts on one worker only.
                return attempt
        return None

    def _lead(self, tuner: Tuner, allowance: float) -> tuple[bool, float]:
        """The time that a learner will have had after its next trial, over its claim on time."""
        name = tuner.learner.name
        under_way = [attempt for attempt in self.runner.attempts if attempt.trial.learner == name]
        time_used = tuner.spent + sum(self._cost(attempt.expected) for attempt in under_way)
        time_used += self._cost(max(tuner.first_plan(tuner.peek() or {}, allowance).seconds, allowance / 5))
        weight = sum(weight for member, weight in self.library.blend.items() if member.learner.name == name)
        gains = sum(other.recent_gain for other in self.tuners.values())
        evidence = min(weight, 0.7) + (0.3 * tuner.recent_gain / gains if gains else 0) if tuner.spent else 0.5
        # Where trials are counted, each learner has one before any has two.
        had_a_turn = self.max_trials is not None and bool(tuner.spent or under_way)
        return had_a_turn, time_used / ((0.1 + evidence) * tuner.learner.priority(tuner.info))

    def _grow(self, ends_by: float) -> Attempt | None:
        for key, candidate, tuner, plan in self._growth(ends_by):
            if key in self._grown or not self._fits_in(plan, ends_by):
                continue
            self._grown.add(key)
            candidate.spoken_for = True
            if key[0] != "replica":
                return self._new_trial(tuner, plan, ends_by)
            self.replicas_left -= 1
            return self.attempt(candidate.trial, plan, ends_by, replica=len(candidate.fits))
        return None

    def _growth(self, ends_by: float) -> Iterator[tuple[tuple[object, ...], Candidate, Tuner, Plan]]:
        """Ways to improve the blend's members, the most promising first: more effort, a wrapper, a replica."""
        blend = self.library.blend
        for member in sorted(blend, key=lambda member: -blend[member] / len(member.fits)):
            if blend[member] / len(member.fits) < 0.08 and len(member.fits) + len(self._grown) > 1:
                break
            tuner, fit, params = self.tuners[member.learner.name], member.fits[0], member.trial.params
            seconds = fit.seconds if self.clock.timed else tuner.seconds_for(params, fit.fraction)
            if self._trials_left > 0:
                scale = tuner.seconds_for(params, fit.fraction) / seconds  # This member's own pace.
                allowance = min(4 * seconds, self._room(ends_by) * min(0.9, 0.3 + blend[member]))
                deeper = tuner.plan(params, allowance * scale)
                if deeper.seconds > 1.4 * seconds * scale and not self._was_tried(member.learner, deeper):
                    plan = Plan(deeper.params, deeper.fraction, deeper.seconds / scale)
                    yield ("effort", member.trial.number), member, tuner, plan
                for wrapped in self.wrapped.get(member.learner.name, ()):
                    plan = self.tuners[wrapped.name].plan(params, self._allowance())
                    if plan.seconds < self._allowance() / 2 and not self.tuners[wrapped.name].spent:
                        yield ("wrapper", wrapped.name), member, self.tuners[wrapped.name], plan
            sized_by_user = "bag_count" in member.learner.fixed
            if len(member.fits) < MOST_REPLICAS and self.replicas_left > 0 and not sized_by_user:
                plan = Plan(params, fit.fraction, seconds)
                yield ("replica", member.trial.number, len(member.fits)), member, tuner, plan

    def _was_tried(self, learner: Learner, plan: Plan) -> bool:
        return any(
            (one.learner.name, one.trial.params) == (learner.name, plan.params)
            and one.fits[0].fraction >= plan.fraction
            for one in self.library.candidates.values()
        )

    def _race(self, attempt: Attempt) -> bool:
        """Whether, on the folds so far, a trial beats its learner's best or helps the blend."""
        library = self.library
        rivals = [one for one in library.best_of_each_learner() if one.learner.name == attempt.trial.learner]
        if not rivals:
            return True
        rows, margins = self.ledger.margins_so_far(attempt)
        blend = library.blend_margins[rows]
        own, rival, before, after = library.mean_loss(
            np.stack(
                [margins, rivals[0].margins[rivals[0].best_stage, rows], blend, 0.85 * blend + 0.15 * margins]
            ),
            rows,
        )
        if own <= rival or after < 0.9995 * before:
            return True
        attempt.trial.relative_error = float(own / max(rival, 1e-300))
        return False

    def _tell(self, tuner: Tuner, trial: Trial) -> None:
        candidate = self.library.candidates.get(trial.number)
        scorer = self.library.scorer
        if candidate and trial.score is not None and scorer.metric.reads == "values":
            tuner.tell(trial, scorer.error_of(trial.score))
        else:
            # Metrics of labels and ranks are too bumpy to tune on.
            tuner.tell(trial, candidate.loss if candidate else None)

    def _new_trial(self, tuner: Tuner, plan: Plan, ends_by: float) -> Attempt:
        self.trials_started += 1
        return self.attempt(self.ledger.new_trial(tuner.learner.name, plan.params), plan, ends_by)

    @property
    def _trials_left(self) -> float:
        return math.inf if self.max_trials is None else self.max_trials - self.trials_started

    def _cost(self, fit_seconds: float) -> float:
        return self.folds * fit_seconds + self._least_charge

    @property
    def _least_charge(self) -> float:
        """A trial costs more than its fits, and a learner's quickness must not let it flood the search."""
        return 0.15 + 0.05 * self.folds * self._allowance()

    def _allowance(self) -> float:
        """Seconds for one fit of a new trial."""
        if not self.clock.timed:
            return max(UNTIMED_FIT_SECONDS, 1e-4 * len(self.ledger.problem.y))
        return (
            TRIAL_SHARE * self.clock.budget * min(self.runner.pool.size, 2 * self.folds) / max(self.folds, 2)
        )

    def _room(self, ends_by: float) -> float:
        """The longest fit with which one more attempt still ends in time."""
        workers = self.runner.pool.size
        left = ends_by - time.monotonic()
        backlog = sum(attempt.seconds_to_come for attempt in self.runner.attempts) / workers
        return max(1e-3, min(left, (left - backlog) * workers / self.folds) / 1.15)

    def _fits_in(self, plan: Plan, ends_by: float) -> bool:
        return plan.seconds <= self._room(ends_by)
