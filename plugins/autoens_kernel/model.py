"""Fits the metric and the ridge on a sample, then each cell, then a link to probabilities."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from autoens.plugin import Context, Params, Rows, State, TargetScale, fields_of, read_settings
from autoens_kernel.cells import Cells, cell_sizes
from autoens_kernel.link import fit_link, linked
from autoens_kernel.metric import learn_projection, normalised, project
from autoens_kernel.solving import Shape, blocks, distances, lower_gram, similarity, solve, squared_lengths

RIDGES = (1e-3, 0.01, 0.04, 0.15, 0.6, 3.0)
LINK_ROWS = 3_000
MOST_VALUES, ROWS_ALWAYS_KEPT = 5_000_000, 25_000
"""A model holds each of its rows several times over, so a larger table is sampled."""


@dataclass(frozen=True)
class Settings:
    shape: Shape = "laplace"
    width: float = 3.0
    metric: Literal["diagonal", "full"] = "full"
    metric_power: float = 0.4
    """0 leaves the columns as they are."""
    ridge_factor: float = 1.0
    """Times the ridge that does best on a sample."""
    cell_rows: int = 2_400
    log_target: bool = False


@dataclass(frozen=True)
class KernelModel:
    shape: Shape
    projection: np.ndarray
    cells: Cells
    points: np.ndarray
    """Cells x rows x dimensions."""
    coefficients: np.ndarray
    means: np.ndarray
    target: TargetScale
    link: np.ndarray | None

    @cached_property
    def _precise(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each cell's points, their squared lengths, and its coefficients."""
        # In single precision, a row's prediction would depend a little on the batch that it is in.
        points, coefficients = self.points.astype(np.float64), self.coefficients.astype(np.float64)
        # One row is multiplied by long columns much faster than by many short rows.
        by_columns = partial(map, np.asfortranarray)
        return list(zip(by_columns(points), squared_lengths(points), by_columns(coefficients), strict=True))

    def predict(self, X: np.ndarray) -> np.ndarray:
        points = project(X.astype(np.float64), self.projection)
        cell_of = self.cells.locate(points)
        if len(X) == 1:
            values = self._values(cell_of[0], points)
        else:
            values = np.empty((len(X), self.means.shape[1]))
            for cell in set(cell_of.tolist()):
                rows = np.flatnonzero(cell_of == cell)
                for block in blocks(len(rows), self.points.shape[1]):
                    values[rows[block]] = self._values(cell, points[rows[block]])
        return self.target.inverse(values) if self.link is None else linked(self.link, values)

    def _values(self, cell: int, points: np.ndarray) -> np.ndarray:
        known, lengths, coefficients = self._precise[cell]
        return similarity(distances(points, known, lengths), self.shape).dot(coefficients) + self.means[cell]

    def save(self) -> State:
        return fields_of(self) | {"cells": self.cells.save(), "target": self.target.save()}

    @classmethod
    def load(cls, state: State) -> KernelModel:
        return cls(**state | {"cells": Cells(**state["cells"]), "target": TargetScale(**state["target"])})


def kept_rows(rows: int, columns: int) -> int:
    return min(rows, max(ROWS_ALWAYS_KEPT, MOST_VALUES // max(1, columns)))


def metric_rows(rows: int, settings: Settings) -> int:
    return min(rows, 400 + settings.cell_rows // 3)


def fit(params: Params, train: Rows, context: Context) -> KernelModel:
    settings, random = read_settings(Settings, params), np.random.default_rng(context.seed)
    train = train.at_most(kept_rows(*train.X.shape), context.seed)
    target = TargetScale.fit(train, log=settings.log_target)
    targets = target.forward(train.targets())
    held = train.parts(4, context.seed) == 0
    softness = np.ones(len(train)) if train.weights is None else 1 / np.maximum(train.weights, 1e-6)

    def held_last(rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(held[rows], kind="stable")]

    # A metric flatters the rows that it is learned on, so the held rows stay out of it.
    sample = held_last(random.permutation(len(train)))[: metric_rows(max(1, (~held).sum()), settings)]
    centred = targets - targets.mean(axis=0)
    full = settings.metric == "full"
    projection = learn_projection(
        train.X[sample], centred[sample], full=full, power=settings.metric_power, rounds=2, random=random
    )
    projection = normalised(train.X[sample], projection, settings.width)
    points = project(train.X, projection)

    sample = held_last(random.permutation(len(train))[: metric_rows(len(train), settings)])
    ridge = _best_ridge(
        lower_gram(points[sample], settings.shape), centred[sample], softness[sample], held[sample].sum()
    )
    ridge *= settings.ridge_factor

    cells, members = Cells.fit(points, cell_sizes(len(train), settings.cell_rows)[0], random)
    members = [held_last(rows) for rows in members]
    means = np.array([np.average(targets[rows], axis=0, weights=1 / softness[rows]) for rows in members])
    coefficients, held_out = [], np.zeros(targets.shape)
    for rows, mean in zip(members, means, strict=True):
        solution = solve(
            lower_gram(points[rows], settings.shape),
            targets[rows] - mean,
            ridge * softness[rows],
            held[rows].sum(),
        )
        coefficients.append(solution.coefficients)
        held_out[rows[held[rows]]] = solution.held_out + mean

    link = None
    if train.info.task != "regression":
        rows = np.flatnonzero(held)[:: 1 + held.sum() // LINK_ROWS]
        link = fit_link(held_out[rows], train.y[rows], 1 / softness[rows])
    return KernelModel(
        settings.shape,
        projection,
        cells,
        points[np.array(members)],
        np.array(coefficients),
        means,
        target,
        link,
    )


def _best_ridge(gram: np.ndarray, targets: np.ndarray, softness: np.ndarray, held: int) -> float:
    """Walks from the middle of the grid for as long as held-out error falls."""
    errors: dict[int, float] = {}

    def error(at: int) -> float:
        if at not in errors:
            missed = (
                solve(gram, targets, RIDGES[at] * softness, held).held_out - targets[len(targets) - held :]
            )
            errors[at] = float(np.square(missed).sum(axis=1) @ (1 / softness[len(targets) - held :]))
        return errors[at]

    at = 2
    direction = -1 if error(at - 1) < error(at) else 1
    while 0 <= at + direction < len(RIDGES) and error(at + direction) < error(at):
        at += direction
    return RIDGES[at]
