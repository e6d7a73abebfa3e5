"""The user's limit on the time to predict one row."""

import math
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from autoens.data.cells import sample_rows
from autoens.data.frames import as_frame
from autoens.data.schema import Schema
from autoens.data.views import Views
from autoens.ensemble import Ensemble

FREE, MOST = 0.35, 0.47
"""Shares of the limit, for the time of a model's parts on a quiet machine. A busy one takes twice as long."""
PRICE = 0.7
"""Times the square of the excess over the free share: the most has to save 1% of the loss."""
LEAST_SHARE = 0.15
"""Of the time that reading a row leaves, the share that the members can always have."""
TOLERANCE = 1.1
"""How far the finished model's members may pass their share: refits are larger than fold models."""
BLEND_SECONDS = 5e-5
TIMED_ROWS, PASSES = 9, 5
RETIMING_SHARE = 0.003
"""Of the search's time."""


class Timing(NamedTuple):
    """One model's time for one row, once its view has been built."""

    view: str
    seconds: float


class Measurement(NamedTuple):
    """A finished model's time for one row."""

    seconds: float
    quiet_seconds: float
    """What it would be at the machine's best pace."""


class LatencyLimit:
    def __init__(self, milliseconds: float, X: Any, schema: Schema, views: Views) -> None:
        self.milliseconds, self.views, self._schema = milliseconds, views, schema
        frame = as_frame(X)  # A data frame is the slowest form of a row to read.
        sample = frame.iloc[sample_rows(len(frame), TIMED_ROWS)]
        sample.attrs = {}  # Notes on its source are slow to follow, and a served row has none.
        self._rows = [sample.iloc[[row]] for row in range(len(sample))]
        self._limit, self._reading, self._retime_at = milliseconds / 1000, math.inf, -math.inf
        self._building = dict.fromkeys(views.names, math.inf)
        self.retime()
        self.member_seconds = FREE * self._limit - self._unavoidable
        """What all the members together are given."""

    def retime(self) -> None:
        """Time the reading of a row now and then, so that one busy moment cannot set it for the search."""
        if (started := time.monotonic()) < self._retime_at:
            return
        self._reading = min(self._reading, _usual_seconds(self._schema.encode, self._rows))
        tables = [self._schema.encode(row) for row in self._rows]
        for name, least in self._building.items():
            self._building[name] = min(least, _usual_seconds(self.views.only([name]).transform, tables))
        self._retime_at = started + (time.monotonic() - started) / RETIMING_SHARE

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
        # Reading is timed between the calls, to show how busy the machine is just now.
        passes = [
            (_usual_seconds(ensemble.predict, self._rows), _usual_seconds(self._schema.encode, self._rows))
            for _ in range(PASSES)
        ]
        seconds, reading = map(statistics.median, zip(*passes, strict=True))
        return Measurement(seconds, seconds * min(1.0, self._reading / reading))

    def is_kept_by(self, taken: Measurement) -> bool:
        return taken.seconds <= self._limit and self._share_taken(taken.quiet_seconds) <= TOLERANCE

    @property
    def _unavoidable(self) -> float:
        """A slow view counts against its members. Only the quickest view's time cannot be helped."""
        return self._overhead(min(self._building, key=self._building.__getitem__))

    def _overhead(self, view: str) -> float:
        return self._reading + self._building[view] + BLEND_SECONDS

    def _share_taken(self, seconds: float) -> float:
        """Of the time that the members may have, by a model that takes this long in all."""
        return (seconds - self._unavoidable) / most_seconds(self._limit, self._unavoidable)

    def _parts(self, models: Sequence[Timing]) -> tuple[float, float]:
        """The seconds to read and blend a row, and the models' own."""
        return max(self._overhead(one.view) for one in models), sum(one.seconds for one in models)


def most_seconds(limit: float, overhead: float) -> float:
    """What the members may take. Where rows are slow to read, worse members would save little."""
    return max(MOST * limit - overhead, LEAST_SHARE * (limit - overhead), 1e-9)


def _usual_seconds(call: Callable[[Any], object], rows: Sequence[Any]) -> float:
    return statistics.median(timeit.timeit(partial(call, row), number=1) for row in rows)
