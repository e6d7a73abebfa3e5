"""The user's data, typed and cut into folds: everything that a search learns from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from autoens.data.folds import Fold, Layout, make_folds, strata_of
from autoens.data.repeats import Memory, repeat_groups, row_hashes
from autoens.data.schema import Schema
from autoens.data.side import read_groups, read_times, read_weights
from autoens.data.table import Table
from autoens.data.target import Target
from autoens.errors import InputError
from autoens.plugin import Loss, Rows, TableInfo

BLEND_FOLDS = 3


@dataclass(frozen=True)
class Sample:
    """What the user passes to `fit`, as given."""

    X: Any
    y: Any
    weights: Any = None
    groups: Any = None
    times: Any = None


@dataclass(frozen=True)
class Problem:
    schema: Schema
    target: Target
    table: Table
    y: np.ndarray
    weights: np.ndarray | None
    layout: Layout
    folds: list[Fold]
    hashes: np.ndarray
    repeats_grouped: bool
    seed: int

    @classmethod
    def build(
        cls, sample: Sample, target: Target, roles: Mapping[str, str] | None, cv: Any, seed: int
    ) -> Problem:
        schema = Schema.infer(sample.X, roles)
        table, y = schema.encode(sample.X), target.encode(sample.y)
        if len(y) != len(table):
            raise InputError(f"X and y have inconsistent numbers of samples: {len(table):,} and {len(y):,}.")
        weights = beside(len(y), "sample_weight", sample.weights, read_weights)
        groups = beside(len(y), "groups", sample.groups, read_groups)
        times = beside(len(y), "times", sample.times, read_times)
        if isinstance(cv, str) and cv == "time":
            cv, times = None, np.arange(len(y)) if times is None else times

        hashes = row_hashes(table)
        free_to_split = groups is None and times is None and (cv is None or isinstance(cv, int | str))
        repeats = repeat_groups(hashes) if free_to_split else None
        layout = Layout(strata_of(y, target.task), groups if repeats is None else repeats, times)
        folds = make_folds(cv, layout, y, seed)
        if weights is not None:
            weights = weights / weights.mean()
            folds = [Fold(*(rows[weights[rows] > 0] for rows in fold)) for fold in folds]
            folds = [fold for fold in folds if len(fold.train) and len(fold.valid)]
            if not folds:
                raise InputError("Too few rows have a weight above zero to validate a model.")
        if (
            hasattr(cv, "split")
            and times is None
            and all(train.max() < valid.min() for train, valid in folds)
        ):
            # A splitter that only looks forward tells us that the rows are in time order.
            layout = replace(layout, times=np.arange(len(y)))
        return cls(schema, target, table, y, weights, layout, folds, hashes, repeats is not None, seed)

    @property
    def outputs(self) -> int:
        return 1 if self.target.classes is None else len(self.target.classes)

    @property
    def validation(self) -> str:
        """How the rows are split, in words."""
        how = f"{len(self.folds)} folds" if len(self.folds) > 1 else "a holdout"
        if len(self.scored) < len(self.y):
            how += f" with {len(self.scored):,} scored rows"
        if self.layout.times is not None:
            how += ", forward in time"
        if self.layout.groups is not None:
            how += ", repeated rows kept together" if self.repeats_grouped else ", groups kept together"
        return how

    @cached_property
    def scored(self) -> np.ndarray:
        """The rows that get out-of-fold predictions, in the order in which those are kept."""
        return np.concatenate([fold.valid for fold in self.folds])

    @cached_property
    def fold_positions(self) -> list[np.ndarray]:
        """Where each fold's rows lie among the scored rows."""
        ends = np.cumsum([len(fold.valid) for fold in self.folds])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def blend_folds(self) -> list[Fold]:
        """Folds over the scored rows, under the same constraints, for cross-fitting a recipe."""
        everything = np.arange(len(self.scored))
        return self.layout.take(self.scored).split(BLEND_FOLDS, self.seed + 1) or [
            Fold(everything, everything)
        ]

    def info(self, levels: tuple[int, ...], loss: Literal["log", "squared", "absolute"]) -> TableInfo:
        y = self.y
        skewed = (
            self.target.task == "regression"
            and y.min() >= 0
            and np.mean((y - y.mean()) ** 3) > 0.9 * y.std() ** 3
        )
        rows = max(len(fold.train) for fold in self.folds)
        return TableInfo(
            self.target.task, rows, levels, self.outputs, self.table.texts.shape[1], bool(skewed), loss
        )

    def rows(self, X: Any, info: TableInfo) -> Rows:
        return Rows(X, self.y, info, self.weights, self.layout.groups)

    def memory(self, predicted: np.ndarray, loss: Loss) -> Memory | None:
        """Of the repeated rows, if it improves on these predictions for the scored rows."""
        if not self.repeats_grouped:
            return None
        targets = Rows(None, self.y, self.info((), loss.kind)).targets()
        return Memory.fit(self.hashes, targets, self.weights, self.scored, predicted, self.y, loss)

    @cached_property
    def fingerprint(self) -> str:
        """Changes if a cell, a target, a weight, a group or a time does."""
        digest = hashlib.sha256(repr((self.schema.to_json(), self.target.to_json()["task"])).encode())
        for array in (self.hashes, self.y, self.weights, self.layout.groups, self.layout.times):
            digest.update(b"-" if array is None else array.tobytes())
        return digest.hexdigest()[:16]


def beside(rows: int, name: str, values: Any, read: Any) -> np.ndarray | None:
    """A column that goes with the rows, such as their weights, if it is given."""
    if values is None:
        return None
    column = read(values)
    if column.shape != (rows,):
        raise InputError(
            f"{name} must have one value for each of the {rows:,} rows, not shape {column.shape}."
        )
    return column
