"""The user's limit on the time to predict one row."""

import math
import statistics
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from autoens.data.cells import sample_rows
from autoens.data.frames import as_frame
from autoens.data.problem import Problem
from autoens.data.repeats import evidence_for_memory
from autoens.data.views import Views
from autoens.ensemble import Ensemble
from autoens.timing import MOST_ROWS, Timed, time_chore, time_rows

FREE, MOST = 0.35, 0.47
"""Shares of the limit, for the time of a model's parts on a quiet machine. A busy one takes twice as long."""
PRICE = 0.7
"""Times the square of the excess over the free share: the most has to save about 1% of the loss."""
LEAST_SHARE = 0.12
"""Of the limit, for the members. Where rows are slow to read, worse members would save little."""
CROWDING = 1.1
"""A member is slower than its fold model was alone: a refit is larger, and it shares the cache."""
TOLERANCE = 1.05
"""How far the finished model's members may pass their share."""
VALUE_CHORES, CLASS_CHORES, RECALL_CHORES = 1.0, 3.0, 2.0
"""In chores, which show the pace: blending a row's values or classes, and looking it up among repeats."""
FEWEST_PASSES, MOST_PASSES, PASS_SECONDS = 3, 15, 0.01
RETIMING_SHARE = 0.003
"""Of the search's time."""


class Timing(NamedTuple):
    """One model's time for one row, once its view has been built."""

    view: str
    timed: Timed


class Measurement(NamedTuple):
    """A finished model's time for one row."""

    seconds: float
    quiet_seconds: float
    """What it would be at the machine's best pace."""


class LatencyLimit:
    def __init__(self, milliseconds: float, X: Any, problem: Problem, views: Views) -> None:
        self.milliseconds, self.views, self._schema = milliseconds, views, problem.schema
        self._blend_chores = CLASS_CHORES if problem.outputs > 1 else VALUE_CHORES
        if problem.repeats_grouped and evidence_for_memory(problem.hashes, problem.scored) is not None:
            self._blend_chores += RECALL_CHORES
        frame = as_frame(X)  # A data frame is the slowest form of a row to read.
        sample = frame.iloc[sample_rows(len(frame), MOST_ROWS)]
        sample.attrs = {}  # Notes on its source are slow to follow, and a served row has none.
        self._rows = [sample.iloc[[row]] for row in range(len(sample))]
        self._limit, self._least_chore, self._retime_at = milliseconds / 1000, math.inf, -math.inf
        self._reading, self._building = Timed(math.inf), dict.fromkeys(views.names, Timed(math.inf))
        self.retime()
        self.member_seconds = FREE * self._limit - self._unavoidable
        """What all the members together are given."""

    def retime(self) -> None:
        """Call it often, so that one busy moment cannot set the pace or the time to read a row."""
        self._least_chore = min(self._least_chore, time_chore())
        if (started := time.monotonic()) < self._retime_at:
            return
        self._reading = min(self._reading, time_rows(self._schema.encode, self._rows, PASS_SECONDS))
        tables = [self._schema.encode(row) for row in self._rows]
        for name, least in self._building.items():
            timed = time_rows(self.views.only([name]).transform, tables, PASS_SECONDS)
            self._building[name] = min(least, timed)
        self._retime_at = started + (time.monotonic() - started) / RETIMING_SHARE

    def as_member(self, timed: Timed) -> float:
        """The seconds to plan for, for a model that was timed by itself."""
        return CROWDING * self._quiet(timed)

    def slowness(self, models: Sequence[Timing]) -> float:
        """How many times too long these models take together, or 1 if they are quick enough."""
        return max(1.0, self._share_taken(sum(self._parts(models))))

    def markup(self, models: Sequence[Timing]) -> float:
        """A factor on the loss of these models' blend, for the risk that they break the limit."""
        return 1 + PRICE * max(0.0, sum(self._parts(models)) / self._limit - FREE) ** 2

    def make_room_for(self, models: Sequence[Timing]) -> None:
        self.member_seconds = max(self.member_seconds, 1.001 * self._parts(models)[1])

    def ration(self, wanted: Sequence[int], seconds_each: Sequence[float]) -> list[int]:
        """How many of its wanted replicas each member gets, in order. All get one before any gets two.

        The first member always has one.
        """
        granted, left = [1] + [0] * (len(wanted) - 1), self.member_seconds - seconds_each[0]
        for replica in range(max(wanted)):
            for place, seconds in enumerate(seconds_each):
                if granted[place] == replica < wanted[place] and seconds <= left:
                    granted[place] += 1
                    left -= seconds
        return granted

    def measure(self, ensemble: Ensemble) -> Measurement:
        """A model is slow just after it is loaded, so one that seems too slow is timed for longer."""
        passes: list[Timed] = []
        while True:
            passes.append(time_rows(ensemble.predict, self._rows, PASS_SECONDS))
            lately = statistics.median(timed.seconds for timed in passes[-FEWEST_PASSES:])
            taken = Measurement(lately, self._quiet(min(passes)))
            if len(passes) >= (FEWEST_PASSES if self.is_kept_by(taken) else MOST_PASSES):
                return taken

    def is_kept_by(self, taken: Measurement) -> bool:
        return taken.seconds <= self._limit and self._share_taken(taken.quiet_seconds) <= TOLERANCE

    @property
    def _unavoidable(self) -> float:
        """A slow view counts against its members. Only the quickest view's time cannot be helped."""
        return min(map(self._overhead, self._building))

    def _quiet(self, timed: Timed) -> float:
        return timed.at_best(self._least_chore)

    def _overhead(self, view: str) -> float:
        blending = self._blend_chores * self._least_chore
        return self._quiet(self._reading) + self._quiet(self._building[view]) + blending

    def _share_taken(self, seconds: float) -> float:
        """Of the time that the members may have, by a model that takes this long in all."""
        unavoidable = self._unavoidable
        return (seconds - unavoidable) / max(MOST * self._limit - unavoidable, LEAST_SHARE * self._limit)

    def _parts(self, models: Sequence[Timing]) -> tuple[float, float]:
        """The seconds to read and blend a row, and the models' own."""
        overhead = max(self._overhead(one.view) for one in models)
        return overhead, sum(self.as_member(one.timed) for one in models)
