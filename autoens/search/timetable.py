"""When each phase must end, worked back from the deadline."""

import math
import time
from dataclasses import dataclass

from autoens.search.members import MemberSearch
from autoens.search.refits import Refits

RECIPE_SHARE = 0.025
"""The share of the budget for the recipe study."""
SPARE_SHARE = 0.1
"""The most that is set aside for spare refits."""
WRAP_UP_SECONDS = 0.5
SECONDS_PER_MODEL_BYTE = 1.5e-8
"""Loading the chosen models, then saving and logging them."""


@dataclass(frozen=True)
class Timetable:
    """Moments are on the `time.monotonic` clock. They move as the blend changes."""

    search: MemberSearch
    refits: Refits

    @property
    def recipe_seconds(self) -> float:
        clock = self.search.clock
        return min(0.2 + RECIPE_SHARE * clock.budget, 20.0) if clock.timed else math.inf

    @property
    def wrap_up_at(self) -> float:
        """When all training must have ended."""
        clock, blend = self.search.clock, self.search.library.blend
        size = sum(fit.size * self.refits.models_per_replica(one) for one in blend for fit in one.fits)
        return clock.deadline - min(WRAP_UP_SECONDS + SECONDS_PER_MODEL_BYTE * size, 0.2 * clock.budget)

    @property
    def trials_end_at(self) -> float:
        """The recipe study and the refits share the cores after this."""
        budget, workers = self.search.clock.budget, self.search.runner.pool.size
        refits = self.refits.seconds_needed(self.search.library.blend)
        spares = min(self.refits.seconds_for_spares() / workers, SPARE_SHARE * budget)
        shared = (sum(refits) + 1.5 * self.recipe_seconds) / workers + spares
        return self.wrap_up_at - min(max(self.recipe_seconds, shared, *refits), 0.4 * budget)

    @property
    def own_refit_starts_by(self) -> float:
        """Where latency allows a member one model, a trial that starts now leaves time for its refit."""
        if not self.refits.rationed:
            return math.inf
        in_turn = math.ceil(self.search.folds / self.search.runner.pool.size)
        refit_share = self.refits.folds_worth / (self.refits.folds_worth + in_turn)
        wrap_up_at = self.wrap_up_at
        return wrap_up_at - refit_share * (wrap_up_at - time.monotonic())
