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

AIM, ACCEPTED = 0.55, 0.6
"""Shares of the limit, for estimates and for the measured model. Both are made on a warm cache."""
BLEND_SECONDS = 5e-5
TIMED_ROWS, PASSES = 9, 5


class LatencyLimit:
    def __init__(self, milliseconds: float, X: Any, schema: Schema, views: Views) -> None:
        self.milliseconds, self.views = milliseconds, views
        frame = as_frame(X)  # A data frame is the slowest form of a row to read.
        self._rows = [frame.iloc[[row]] for row in sample_rows(len(frame), TIMED_ROWS)]
        tables = [schema.encode(row) for row in self._rows]
        self.member_seconds = AIM * milliseconds / 1000 - _seconds(schema.encode, self._rows) - BLEND_SECONDS
        """What is left for all the members together."""
        self._view_seconds = {name: _seconds(views.only([name]).transform, tables) for name in views.names}

    def seconds_by_view(self) -> dict[str, float]:
        """The most that one model can take, once its view has been built."""
        return {name: max(self.member_seconds - own, 1e-9) for name, own in self._view_seconds.items()}

    def ration(self, wanted: Sequence[int], seconds_each: Sequence[float]) -> list[int]:
        """How many of its wanted replicas each member gets, in order. All get one before any gets two."""
        granted, left = [0] * len(wanted), self.member_seconds
        for replica in range(max(wanted)):
            for place, seconds in enumerate(seconds_each):
                if granted[place] == replica < wanted[place] and seconds <= left:
                    granted[place] += 1
                    left -= seconds
        return granted

    def measure(self, ensemble: Ensemble) -> float:
        """Milliseconds for one row."""
        return 1000 * _seconds(ensemble.predict, self._rows)

    def is_kept_by(self, milliseconds: float) -> bool:
        return milliseconds <= ACCEPTED * self.milliseconds


def _seconds(call: Callable[[Any], object], rows: Sequence[Any]) -> float:
    return statistics.median(timeit.timeit(partial(call, row), number=1) for row in [*rows] * PASSES)
