"""What to know about a table before fitting on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.cells import cell_text, distinct, is_numeric
from autoens.data.clues import Clues
from autoens.data.columns import Column, ParsedColumn
from autoens.data.frames import as_frame, column_names, find_columns, has_names
from autoens.data.schema import Schema, guess_columns
from autoens.data.suspects import likely_groups, likely_leaks
from autoens.data.table import Table
from autoens.data.target import StatedTask, Target, missing_targets


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    role: str
    missing: int
    distinct: int
    example: str


@dataclass(frozen=True)
class TargetSummary:
    name: str
    task: str
    guessed: bool
    missing: int
    """Rows with a blank or infinite target, which the rest of the inspection leaves out."""
    class_balance: dict[str, int]
    """Rows for each class. Empty for a regression."""
    positive: str | None


@dataclass(frozen=True)
class Inspection:
    rows: int
    columns: list[ColumnSummary]
    target: TargetSummary | None
    duplicate_rows: int
    """Rows that repeat an earlier one in the target and in every column that is used."""
    likely_groups: list[str]
    likely_leaks: list[str]
    warnings: list[str]


def inspect_table(
    frame: Any, target: str | None = None, task: StatedTask = None, roles: Mapping[str, str] | None = None
) -> Inspection:
    """Describe a table as `fit` would see it."""
    features = as_frame(frame)
    features = features.set_axis(column_names(features.columns), axis=1)
    rows, about_target, y = len(features), None, None
    if target is not None:
        labels = features.pop(features.columns[find_columns(list(features.columns), [target])[0]])
        missing = missing_targets(labels, task)
        features, (about_target, y) = features[~missing], _summarise_target(labels, missing, task)
    schema = Schema(guess_columns(features, roles), has_names(features))
    table = schema.encode(features)
    leaks, groups = _leaks_and_groups(schema, table, y, about_target.task if about_target else "")
    columns = [_summarise_column(column, features[column.name]) for column in schema.columns]
    warnings = _messages(schema, leaks, groups)
    return Inspection(rows, columns, about_target, _count_duplicates(table, y), groups, leaks, warnings)


def serious_warnings(schema: Schema, table: Table, y: np.ndarray, task: str) -> list[str]:
    """Reasons to distrust a fit on this encoded data, each naming a column and the way out."""
    return _messages(schema, *_leaks_and_groups(schema, table, y, task))


def _leaks_and_groups(
    schema: Schema, table: Table, y: np.ndarray | None, task: str
) -> tuple[list[str], list[str]]:
    leaks = [] if y is None else likely_leaks(schema, table, y, task)
    return leaks, [name for name in likely_groups(schema, table, y, task) if name not in leaks]


def _messages(schema: Schema, leaks: list[str], groups: list[str]) -> list[str]:
    strays = [column for column in schema.columns if isinstance(column, ParsedColumn) and column.stray]
    return [
        *(
            f"Column '{name}' gives the target away: it predicts it almost perfectly on its own. "
            "Drop it unless it is known at the time of a prediction."
            for name in leaks[:5]
        ),
        *(
            f"Column '{name}' seems to group related rows. If new data will come from other groups, make it "
            "the group column (--group, or groups= in Python), or the score will be too good."
            for name in groups[:5]
        ),
        *(
            f"Column '{column.name}' has cells that are not a {column.role}, such as {column.stray}. "
            "They count as missing."
            for column in strays[:5]
        ),
    ]


def _summarise_target(
    labels: pd.Series, missing: np.ndarray, task: StatedTask
) -> tuple[TargetSummary, np.ndarray]:
    target = Target.infer(labels[~missing], task)
    y = target.encode(labels[~missing])
    names = [] if target.classes is None else [str(label) for label in target.classes]
    balance = {name: int((y == index).sum()) for index, name in enumerate(names)}
    positive = names[target.positive] if target.task == "binary" else None
    return TargetSummary(target.name, target.task, target.guessed, int(missing.sum()), balance, positive), y


def _summarise_column(column: Column, cells: pd.Series) -> ColumnSummary:
    if isinstance(column, ParsedColumn):
        values = column.read_column(cells, Clues.of(cells))
        missing = np.isnan(values)
    elif is_numeric(cells.dtype):
        values, missing = cells.to_numpy(), cells.isna().to_numpy()
    else:
        labels, values = distinct(cells)
        missing = np.array([not cell_text(label) for label in labels])[values]
    example = "" if missing.all() else cell_text(cells.iloc[missing.argmin()])[:60]
    return ColumnSummary(
        column.name, column.role, int(missing.sum()), len(pd.unique(values[~missing])), example
    )


def _count_duplicates(table: Table, y: np.ndarray | None) -> int:
    parts = [pd.DataFrame(part) for part in (table.values, table.texts, y) if part is not None and part.size]
    if not parts:
        return 0
    hashes = pd.util.hash_pandas_object(pd.concat(parts, axis=1, ignore_index=True), index=False)
    return int(hashes.duplicated().sum())
