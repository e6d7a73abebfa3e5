"""Halves the space until each cell can be solved exactly, so cost grows about linearly with rows."""

from dataclasses import dataclass

import numpy as np

from autoens.plugin import State

HALF = 0.57
"""Each half also trains on the nearest rows of the other, so that it is sound up to its border."""


def cell_sizes(rows: int, most: int) -> tuple[int, int]:
    """How many cells there will be, and how many rows each trains on."""
    cells = 1
    while rows > most:
        cells, rows = 2 * cells, int(HALF * rows)
    return cells, rows


@dataclass(frozen=True)
class Cells:
    """A complete binary tree of cuts, in which node n has the children 2n + 1 and 2n + 2."""

    directions: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def fit(
        cls, points: np.ndarray, count: int, random: np.random.Generator
    ) -> tuple[Cells, list[np.ndarray]]:
        """The cuts, and the training rows of each cell."""
        members = [np.arange(len(points))]
        directions, thresholds = np.empty((count - 1, points.shape[1])), np.empty(count - 1)
        for node in range(count - 1):
            rows = members[node]
            directions[node] = _widest_direction(points[random.choice(rows, 1000)], random)
            along = points[rows] @ directions[node]
            ordered, size = rows[np.argsort(along, kind="stable")], int(HALF * len(rows))
            # The nudge keeps a row that lies on the cut from changing sides with rounding.
            thresholds[node] = np.median(along) + 1e-7
            members += [ordered[:size], ordered[-size:]]
        return cls(directions, thresholds), members[count - 1 :]

    def locate(self, points: np.ndarray) -> np.ndarray:
        nodes = np.zeros(len(points), int)
        for _ in range(len(self.thresholds).bit_length()):
            beyond = np.vecdot(points, self.directions.take(nodes, axis=0)) > self.thresholds.take(nodes)
            nodes = 2 * nodes + 1 + beyond
        return nodes - len(self.thresholds)

    def save(self) -> State:
        return dict(vars(self))


def _widest_direction(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    centred, direction = points - points.mean(axis=0), random.normal(size=int(points.shape[1]))
    for _ in range(6):
        direction = centred.T @ (centred @ direction)
        direction /= np.linalg.norm(direction) or 1
    return direction
