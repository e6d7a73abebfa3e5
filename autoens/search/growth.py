"""Ways to improve a member that the blend uses: more effort, a wrapper, or another replica."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autoens.plugin import Learner
from autoens.search.library import Candidate, Library
from autoens.search.pacing import Pacing
from autoens.search.tuner import Plan, Tuner

LEAST_WEIGHT = 0.08
"""A member is grown while each of its replicas carries this much of the blend."""
LEADING_WEIGHT = 0.4
"""The same for another replica of a member that needs few."""
WRAP_FROM_WEIGHT = 0.5
MOST_REPLICAS = 4
LEAST_STEP, GREATEST_STEP = 1.4, 4.0
"""How many times as long a deeper fit takes."""

type MemberTest = Callable[[Candidate], bool]


class Step(NamedTuple):
    key: Hashable
    member: Candidate
    tuner: Tuner
    plan: Plan
    replica: int = 0
    """0 for a new trial."""


@dataclass
class Growth:
    library: Library
    tuners: Mapping[str, Tuner]
    wrapped: Mapping[str, Sequence[Learner]]
    pacing: Pacing
    replicas_left: float
    _taken: set[Hashable] = field(default_factory=set)

    def take(self, ends_by: float, needs_few_replicas: MemberTest, *, new_trials: bool) -> Step | None:
        """The most promising step that there is time for, and that has not been taken."""
        room = self.pacing.room(ends_by)
        for step in self._steps(room, needs_few_replicas):
            allowed = self.replicas_left > 0 if step.replica else new_trials
            if allowed and step.key not in self._taken and step.plan.seconds <= room:
                self._taken.add(step.key)
                self.replicas_left -= bool(step.replica)
                step.member.spoken_for = True
                return step
        return None

    def _steps(self, room: float, needs_few_replicas: MemberTest) -> Iterator[Step]:
        blend = self.library.blend
        for member in sorted(blend, key=lambda member: -blend[member] / len(member.fits)):
            if (each := blend[member] / len(member.fits)) < LEAST_WEIGHT:
                break
            tuner, fit, params = self.tuners[member.learner.name], member.fits[0], member.trial.params
            seconds = fit.seconds if self.pacing.clock.timed else tuner.seconds_for(params, fit.fraction)
            own = Plan(params, fit.fraction, seconds)
            if deeper := self._deeper(tuner, own, room * min(0.9, 0.3 + blend[member])):
                yield Step(("effort", member.trial.number), member, tuner, deeper)
            if blend[member] >= WRAP_FROM_WEIGHT:
                yield from self._wrappings(member)
            worth_folds = each >= LEADING_WEIGHT or not needs_few_replicas(member)
            allowed = len(member.fits) < MOST_REPLICAS and "bag_count" not in member.learner.fixed
            if worth_folds and allowed and self.library.has_time_for_replica(member):
                yield Step((member.trial.number, len(member.fits)), member, tuner, own, len(member.fits))

    def _deeper(self, tuner: Tuner, own: Plan, room: float) -> Plan | None:
        pace = own.seconds / tuner.seconds_for(own.params, own.fraction)  # This member's, over its learner's.
        plan = tuner.plan(own.params, min(GREATEST_STEP * own.seconds, room) / pace)
        plan = replace(plan, seconds=plan.seconds * pace)
        was_tried = any(
            one.learner is tuner.learner
            and one.trial.params == plan.params
            and one.fits[0].fraction >= plan.fraction
            for one in self.library.candidates.values()
        )
        return plan if plan.seconds > LEAST_STEP * own.seconds and not was_tried else None

    def _wrappings(self, member: Candidate) -> Iterator[Step]:
        for wrapped in self.wrapped.get(member.learner.name, ()):
            tuner = self.tuners[wrapped.name]
            plan = tuner.plan(member.trial.params, self.pacing.allowance)
            if plan.seconds < self.pacing.allowance / 2 and not tuner.spent:
                yield Step(wrapped.name, member, tuner, plan)
