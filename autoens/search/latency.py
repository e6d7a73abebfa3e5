"""The user's limit on the time to predict one row."""

from __future__ import annotations

import statistics
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autoens.data.cells import sample_rows
from autoens.data.frames import as_frame
from autoens.data.schema import Schema
from autoens.data.views import Views
from autoens.ensemble import Ensemble

AIM, AIM_ALONE = 0.22, 0.35
"""Shares of the limit for the best-case times of a model's parts, and of a model with one member.

Among a program's other work, on a busy machine, a call takes up to four times its best case. The first
member gives the most, so more is risked for it.
"""
LEAST_SHARE = 0.15
"""Of the time that reading a row leaves, the share that one member can always have."""
ACCEPTED = 0.6
"""The share of the limit that the finished model may take, in a run of calls."""
BLEND_SECONDS = 3e-5
TIMED_ROWS, PASSES = 9, 5


class LatencyLimit:
    def __init__(self, milliseconds: float, X: Any, schema: Schema, views: Views) -> None:
        self.milliseconds, self.views = milliseconds, views
        frame = as_frame(X)  # A data frame is the slowest form of a row to read.
        self._rows = [frame.iloc[[row]] for row in sample_rows(len(frame), TIMED_ROWS)]
        tables = [schema.encode(row) for row in self._rows]
        limit, overhead = milliseconds / 1000, min(_timings(schema.encode, self._rows)) + BLEND_SECONDS
        self.member_seconds = AIM * limit - overhead
        """What is left for all the members together."""
        self.seconds_by_view = {
            name: seconds_alone(limit, overhead + min(_timings(views.only([name]).transform, tables)))
            for name in views.names
        }
        """The most that one model can take, once its view has been built."""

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


def seconds_alone(limit: float, overhead: float) -> float:
    """What a lone member may take. Where rows are slow to read, a worse member would save little."""
    return max(AIM_ALONE * limit - overhead, LEAST_SHARE * (limit - overhead), 1e-9)


def _timings(call: Callable[[Any], object], rows: Sequence[Any]) -> list[float]:
    return [timeit.timeit(partial(call, row), number=1) for row in [*rows] * PASSES]
