"""How long a fit may take."""

import time
from dataclasses import dataclass

from autoens.search.clock import Clock
from autoens.search.runner import Runner

TRIAL_SHARE = 0.08
"""The share of all the cores' time that one new trial is allowed."""
UNTIMED_FIT_SECONDS, UNTIMED_SECONDS_PER_ROW = 2.0, 1e-4
UNDERESTIMATE = 1.15


@dataclass(frozen=True)
class Pacing:
    clock: Clock
    runner: Runner
    folds: int
    rows: int

    @property
    def allowance(self) -> float:
        """Seconds for one fit of a new trial."""
        if not self.clock.timed:
            return max(UNTIMED_FIT_SECONDS, UNTIMED_SECONDS_PER_ROW * self.rows)
        # Past a point, more workers buy more trials and not longer ones.
        workers = min(self.runner.pool.size, 2 * self.folds)
        return TRIAL_SHARE * self.clock.budget * workers / max(self.folds, 2)

    def room(self, ends_by: float) -> float:
        """The longest fit with which one more attempt still ends in time."""
        workers = self.runner.pool.size
        left = ends_by - time.monotonic()
        backlog = sum(attempt.seconds_to_come for attempt in self.runner.attempts) / workers
        return max(1e-3, min(left, (left - backlog) * workers / self.folds) / UNDERESTIMATE)

    def charge(self, seconds: float) -> float:
        """What a trial of this many seconds counts as. A quick learner must not flood the search."""
        return seconds + 0.15 + 0.05 * self.folds * self.allowance
