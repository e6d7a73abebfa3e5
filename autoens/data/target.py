"""The target: its task, its classes in their own type, and its values as the learners want them."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from autoens.data.cells import (
    category_key,
    cell_text,
    distinct,
    is_numeric,
    loose_key,
    map_cells,
    quoted,
    sample_cells,
)
from autoens.data.clues import Clues
from autoens.data.frames import as_series
from autoens.data.limits import MAX_CLASSES
from autoens.data.notation import is_missing
from autoens.data.numbers import NUMBERS
from autoens.data.roles import holds_numbers
from autoens.errors import InputError, suggestion

type StatedTask = Literal["classification", "regression"] | None

_MOST_INTEGER_CLASSES_GUESSED = 10
_POSITIVE_KEYS = {"yes", "y", "t", "positive", "pos", "+", "ja", "oui", "si", "sí"}


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    task: Literal["binary", "multiclass", "regression"]
    guessed: bool
    """The task was not stated."""
    classes: np.ndarray | None = None
    """Sorted, in the labels' own type."""
    positive: int = 1
    """For a binary task, the index of the class that precision, recall and lift are about."""
    convention: str | None = None
    """For a regression, how the training data wrote its numbers."""

    @classmethod
    def infer(cls, y: Any, task: StatedTask = None, positive: object | None = None) -> Target:
        cells = _as_cells(y)
        name = _name(cells)
        if cells.empty:
            raise InputError("The data has no rows: 0 sample(s) while a minimum of 2 is required.")
        kind = _kind(cells, task)
        _refuse_missing(_missing(cells, kind), name)
        if kind == "regression":
            clues = Clues.of(cells)
            convention = (
                clues.convention(NUMBERS) if is_numeric(cells.dtype) else clues.settle(NUMBERS, cells)
            )
            target = cls(name, "regression", task is None, convention=convention)
        else:
            classes = _classes(cells, name)
            if isinstance(y, np.ndarray) and y.dtype.kind == "U":
                classes = classes.astype(y.dtype)
            target = cls(name, "binary" if len(classes) == 2 else "multiclass", task is None, classes)
        return target._with_positive(positive, target.encode(cells))

    def encode(self, y: Any) -> np.ndarray:
        """Each row's class index as int64, or its value as float64."""
        cells = _as_cells(y)
        if self.classes is None:
            convention = Clues.of(cells).settle(NUMBERS, cells, self.convention)
            values = NUMBERS.read_column(cells, convention, self.name)
            _refuse_missing(~np.isfinite(values), self.name)
            return values
        labels, places = distinct(cells)
        indices = np.array(self._find(labels), dtype=np.int64)[places]
        if (unknown := indices < 0).any():
            _refuse_missing(unknown & _missing(cells, "classification"), self.name)
            label = labels[places[unknown.argmax()]]
            raise InputError(
                f"Target '{self.name}' has a label that the model does not know in {_rows(unknown)}, "
                f"such as {quoted(label)}. {suggestion(label, self.classes)}"
            )
        return indices

    def decode(self, indices: np.ndarray) -> np.ndarray:
        """The labels for class indices. A regression's values come back as they are."""
        return np.asarray(indices) if self.classes is None else self.classes[indices]

    def to_json(self) -> dict[str, Any]:
        if self.classes is None:
            return dict(vars(self))
        return vars(self) | {"classes": self.classes.tolist(), "dtype": self.classes.dtype.str}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Target:
        fields = dict(fields)
        if fields["classes"] is not None:
            fields["classes"] = np.array(fields["classes"], dtype=fields.pop("dtype"))
        return cls(**fields)

    def _find(self, labels: list[Any]) -> list[int]:
        """Each label's class index, or -1. The closest spelling wins, so "a" and "A" can both be classes."""
        assert self.classes is not None
        found = [-1] * len(labels)
        for spell in (lambda label: loose_key(category_key(label)), category_key, cell_text, repr):
            indices = {spell(label): index for index, label in enumerate(self.classes.tolist())}
            found = [indices.get(spell(label), so_far) for label, so_far in zip(labels, found, strict=True)]
        return found

    def _with_positive(self, stated: object | None, encoded: np.ndarray) -> Target:
        if self.classes is None or self.task != "binary":
            if stated is not None:
                raise InputError(f"A positive label needs two classes, but '{self.name}' is {self.task}.")
            return self
        if stated is None:
            return replace(self, positive=_usual_positive(self.classes, encoded))
        if (index := self._find([stated])[0]) < 0:
            raise InputError(
                f"The positive label {quoted(stated)} is not in '{self.name}'. "
                f"{suggestion(stated, self.classes)}"
            )
        return replace(self, positive=index)


def missing_targets(y: Any, task: str | None = None) -> np.ndarray:
    """Which rows have a blank or infinite target."""
    cells = _as_cells(y)
    return _missing(cells, _kind(cells, "classification" if task in ("binary", "multiclass") else task))


def _as_cells(y: Any) -> pd.Series:
    if y is None:
        raise InputError("autoens requires y to be passed, but the target y is None.")
    return as_series(y, "y")


def _name(cells: pd.Series) -> str:
    return "y" if cells.name in (None, "") else str(cells.name)


def _kind(cells: pd.Series, task: str | None) -> str:
    """The stated kind of task, or else a guess."""
    if task in ("classification", "regression"):
        return task
    if task is not None:
        raise InputError(f"'{task}' is not a task. {suggestion(task, ['classification', 'regression'])}")
    if isinstance(cells.dtype, pd.CategoricalDtype) or not holds_numbers(
        sample_cells(cells), Clues.of(cells)
    ):
        return "classification"
    values = _rough_numbers(cells)
    values = np.unique(values[np.isfinite(values)])
    few_integers = len(values) <= _MOST_INTEGER_CLASSES_GUESSED and (values == np.floor(values)).all()
    return "classification" if few_integers else "regression"


def _rough_numbers(cells: pd.Series) -> np.ndarray:
    """The target as numbers, for questions whose answer no ambiguous or unreadable cell should stop."""
    convention = Clues.of(cells).settle(NUMBERS, cells, NUMBERS.default)
    return NUMBERS.read_column(cells, convention, _name(cells), lenient=True)


def _missing(cells: pd.Series, kind: str) -> np.ndarray:
    if is_numeric(cells.dtype):
        return ~np.isfinite(_rough_numbers(cells))
    if kind == "regression":
        values = _rough_numbers(cells)
        missing = ~np.isfinite(values)
        # A word such as "sold" is a mistake to report, not a blank to leave out.
        missing[np.isnan(values)] = map_cells(cells[np.isnan(values)], is_missing, bool)
        return missing
    labels, places = distinct(cells)
    marks = [is_missing(label) and cell_text(label).lower() != "none" for label in labels]
    others = [label for label, mark in zip(labels, marks, strict=True) if not mark]
    # "NA" is a label among words, but among the 0s and 1s of a file it is a blank.
    if Clues.of(cells).untyped and len(others) > 1 and all(map(NUMBERS.fits, others)):
        return (np.array(marks) | [math.isinf(NUMBERS.read_cell(v, NUMBERS.default, "")) for v in labels])[
            places
        ]
    return np.array([not cell_text(label) or label in (math.inf, -math.inf) for label in labels])[places]


def _refuse_missing(missing: np.ndarray, name: str) -> None:
    if missing.any():
        raise InputError(
            f"Target '{name}' is blank, NaN or infinite in {_rows(missing)}. Leave those rows out."
        )


def _rows(which: np.ndarray) -> str:
    return f"{which.sum():,} of {len(which):,} rows"


def _classes(cells: pd.Series, name: str) -> np.ndarray:
    labels = _in_own_type(cells)
    if labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        raise InputError(
            f"Unknown label type: continuous. Target '{name}' holds fractions, so the task is regression."
        )
    classes = np.unique(labels)
    if len(classes) == 1:
        raise InputError(
            f"Target '{name}' has only one class, {quoted(classes[0])}. At least two are needed."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"Target '{name}' has {len(classes):,} classes, above the limit of {MAX_CLASSES:,}. "
            "Merge the rare ones or, if it is a quantity, make the task regression."
        )
    return classes


def _in_own_type(cells: pd.Series) -> np.ndarray:
    """The distinct labels, in a type that NumPy can sort and JSON can hold."""
    labels = distinct(cells)[0][:-1]
    if Clues.of(cells).untyped and not any(isinstance(label, bool) for label in labels):
        texts = [cell_text(label) for label in labels]
        integers = all(text.removeprefix("-").isdecimal() and text == str(int(text)) for text in texts)
        labels = [int(text) for text in texts] if integers else labels if is_numeric(cells.dtype) else texts
    elif is_numeric(cells.dtype):
        return np.asarray(cells.unique())
    typed = pd.Series(labels, dtype=object).infer_objects()
    if is_numeric(typed.dtype):
        return typed.to_numpy()
    return np.array([str(label) if isinstance(label, str) else cell_text(label) for label in labels], object)


def _usual_positive(classes: np.ndarray, encoded: np.ndarray) -> int:
    keys = [category_key(label).lower() for label in classes.tolist()]
    for index, key in enumerate(keys):
        if key in _POSITIVE_KEYS or (key == "1" and keys[1 - index] in ("0", "-1")):
            return index
    return int(encoded.mean() <= 0.5)
