"""The user's limit on the time to predict one row."""

from __future__ import annotations

import statistics
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from autoens.data.schema import Schema
from autoens.data.views import Views
from autoens.ensemble import Ensemble
from autoens.search.library import Pick

MARGIN = 0.85
"""Timings vary from call to call, so the model aims for this share of the limit."""
BLEND_SECONDS = 1e-4


@dataclass(frozen=True)
class LatencyLimit:
    milliseconds: float
    row: Any
    """One of the user's rows as a data frame, which is the slowest form to read."""
    schema: Schema
    views: Views

    @cached_property
    def _for_members(self) -> float:
        reading = _seconds(lambda: self.views.transform(self.schema.encode(self.row)))
        return MARGIN * self.milliseconds / 1000 - reading - BLEND_SECONDS

    def affordable(self, picks: Sequence[Pick]) -> list[int]:
        """The places of those picks that fit in the limit, taken in order. There is always one."""
        kept, left = [], self._for_members
        for place, pick in enumerate(picks):
            if pick.row_seconds <= left:
                kept.append(place)
                left -= pick.row_seconds
        return kept or [min(range(len(picks)), key=lambda place: picks[place].row_seconds)]

    def measure(self, ensemble: Ensemble) -> float:
        """Milliseconds for one row."""
        return 1000 * _seconds(lambda: ensemble.predict(self.row))


def _seconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=15))
