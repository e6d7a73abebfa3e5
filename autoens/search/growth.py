"""Ways to improve a member that the blend uses: more or less effort, a wrapper, or another replica."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autoens.plugin import Learner
from autoens.search.library import Candidate, Library
from autoens.search.pacing import Pacing
from autoens.search.tuner import OVERSPEND, Plan, Tuner

LEAST_WEIGHT = 0.08
"""A member is grown while each of its replicas carries this much of the blend."""
LEADING_WEIGHT = 0.4
"""The same for another replica of a member that needs few."""
WRAP_FROM_WEIGHT, LIGHTEN_FROM_WEIGHT = 0.5, 0.25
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
        yield from self._lightenings()
        blend = self.library.blend
        for member in sorted(blend, key=lambda member: -blend[member] / len(member.fits)):
            if (each := blend[member] / len(member.fits)) < LEAST_WEIGHT:
                break
            tuner, own = self.tuners[member.learner.name], self._plan_of(member)
            seconds = min(GREATEST_STEP * own.seconds, room * min(0.9, 0.3 + blend[member]))
            deeper = self._untried(member, seconds)
            if deeper and deeper.seconds > LEAST_STEP * own.seconds:
                yield Step(("effort", member.trial.number), member, tuner, deeper)
            if blend[member] >= WRAP_FROM_WEIGHT:
                yield from self._wrappings(member)
            worth_folds = each >= LEADING_WEIGHT or not needs_few_replicas(member)
            allowed = len(member.fits) < MOST_REPLICAS and "bag_count" not in member.learner.fixed
            if worth_folds and allowed and self.library.has_time_for_replica(member):
                yield Step((member.trial.number, len(member.fits)), member, tuner, own, len(member.fits))

    def _lightenings(self) -> Iterator[Step]:
        """A booster that is a little too slow for a limit on latency needs fewer rounds at less effort."""
        for member, weight in self.library.outlook.items():
            slowness = self.library.slowness(member)
            if slowness > 1 and weight >= LIGHTEN_FROM_WEIGHT and member.learner.stages == "boost_rounds":
                tuner, own = self.tuners[member.learner.name], self._plan_of(member)
                # Only a part of a row's time goes on the rounds.
                lighter = self._untried(member, own.seconds / min(slowness**2, OVERSPEND))
                if lighter and lighter.seconds < own.seconds:
                    yield Step(("lighter", member.trial.number), member, tuner, lighter)

    def _plan_of(self, member: Candidate) -> Plan:
        tuner, fit, params = self.tuners[member.learner.name], member.fits[0], member.trial.params
        seconds = fit.seconds if self.pacing.clock.timed else tuner.seconds_for(params, fit.fraction)
        return Plan(params, fit.fraction, seconds)

    def _untried(self, member: Candidate, seconds: float) -> Plan | None:
        """The member at the effort that takes about this long, unless that has been tried."""
        tuner, own = self.tuners[member.learner.name], self._plan_of(member)
        pace = own.seconds / tuner.seconds_for(own.params, own.fraction)  # This member's, over its learner's.
        plan = tuner.plan(own.params, seconds / pace)
        plan = replace(plan, seconds=plan.seconds * pace)
        was_tried = any(
            one.learner is tuner.learner
            and one.trial.params == plan.params
            and one.fits[0].fraction >= plan.fraction
            for one in self.library.candidates.values()
        )
        return None if was_tried else plan

    def _wrappings(self, member: Candidate) -> Iterator[Step]:
        for wrapped in self.wrapped.get(member.learner.name, ()):
            tuner = self.tuners[wrapped.name]
            plan = tuner.plan(member.trial.params, self.pacing.allowance)
            if plan.seconds < self.pacing.allowance / 2 and not tuner.spent:
                yield Step(wrapped.name, member, tuner, plan)
