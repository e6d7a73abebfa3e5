"""The user's limit on the time to predict one row."""

import statistics
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from autoens.data.cells import sample_rows
from autoens.data.frames import as_frame
from autoens.data.schema import Schema
from autoens.data.views import Views
from autoens.ensemble import Ensemble

FREE, MOST = 0.22, 0.5
"""Shares of the limit, for the sum of the best-case times of a model's parts.

Among a program's other work, a call takes about twice its best case, and on a busy machine four times.
So time past the free share has a price.
"""
PRICE = 1.2
"""Times the square of the excess: 35% of the limit has to save 2% of the loss, and 50% has to save 9%."""
LEAST_SHARE = 0.15
"""Of the time that reading a row leaves, the share that the members can always have."""
ACCEPTED = 0.8
"""The share of the limit that the finished model may take in a run of calls, which may meet a busy moment."""
BLEND_SECONDS = 3e-5
TIMED_ROWS, PASSES = 9, 5


class Timing(NamedTuple):
    """One model's time for one row, once its view has been built."""

    view: str
    seconds: float


class LatencyLimit:
    def __init__(self, milliseconds: float, X: Any, schema: Schema, views: Views) -> None:
        self.milliseconds, self.views = milliseconds, views
        frame = as_frame(X)  # A data frame is the slowest form of a row to read.
        self._rows = [frame.iloc[[row]] for row in sample_rows(len(frame), TIMED_ROWS)]
        tables = [schema.encode(row) for row in self._rows]
        self._limit, reading = milliseconds / 1000, min(_timings(schema.encode, self._rows)) + BLEND_SECONDS
        self._overheads = {
            name: reading + min(_timings(views.only([name]).transform, tables)) for name in views.names
        }
        self.member_seconds = FREE * self._limit - reading
        """What all the members together are given."""

    def slowness(self, models: Sequence[Timing]) -> float:
        """How many times too long these models take together, or 1 if they are quick enough."""
        # A slow view counts against its members. Only the quickest view's time cannot be helped.
        unavoidable = min(self._overheads.values())
        return max(1.0, (sum(self._parts(models)) - unavoidable) / most_seconds(self._limit, unavoidable))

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

    def measure(self, ensemble: Ensemble) -> float:
        """Milliseconds for one row."""
        return 1000 * statistics.median(_timings(ensemble.predict, self._rows))

    def is_kept_by(self, milliseconds: float) -> bool:
        return milliseconds <= ACCEPTED * self.milliseconds

    def _parts(self, models: Sequence[Timing]) -> tuple[float, float]:
        """The seconds to read and blend a row, and the models' own."""
        return max(self._overheads[one.view] for one in models), sum(one.seconds for one in models)


def most_seconds(limit: float, overhead: float) -> float:
    """What the members may take. Where rows are slow to read, worse members would save little."""
    return max(MOST * limit - overhead, LEAST_SHARE * (limit - overhead), 1e-9)


def _timings(call: Callable[[Any], object], rows: Sequence[Any]) -> list[float]:
    return [timeit.timeit(partial(call, row), number=1) for row in [*rows] * PASSES]
