"""Times a call for one row, on a machine whose speed may double or halve from one moment to the next."""

import statistics
import timeit
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

FEWEST_ROWS, MOST_ROWS = 5, 40
SENSITIVITY = 0.8
"""A busy machine slows a prediction by about this power of the factor by which it slows the chore."""


class Timed(NamedTuple):
    seconds: float
    chore_seconds: float = 0.0
    """What a fixed chore took at that moment, if it is known."""

    def at_best(self, least_chore_seconds: float) -> float:
        """The seconds at the pace at which the chore was quickest."""
        return self.seconds / max(1.0, self.chore_seconds / least_chore_seconds) ** SENSITIVITY


def time_rows(call: Callable[[Any], object], rows: Iterable[Any], allowed: float) -> Timed:
    """Calls get quicker for a while. Each has a new row, since the last one's path is still in the cache."""
    before, timings = time_chore(), list[float]()
    for row in islice(rows, MOST_ROWS):
        timings.append(timeit.timeit(partial(call, row), number=1))
        if len(timings) >= FEWEST_ROWS and sum(timings) > allowed:
            break
    return Timed(statistics.median_low(timings[len(timings) // 2 :]), min(before, time_chore()))


def time_chore() -> float:
    """Like a prediction for one row, it is mostly small calls to NumPy."""
    row = np.ones((1, 8))
    return min(timeit.repeat(lambda: np.concatenate([2 * row, row], axis=1).sum(axis=1), number=4, repeat=5))
