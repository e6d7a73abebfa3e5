"""The schema: each column's role and parsing rules, settled at fit and applied to all later data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.cells import is_numeric, map_cells
from autoens.data.clues import Clues
from autoens.data.columns import (
    ROLES,
    Column,
    FeatureColumn,
    NumberColumn,
    ParsedColumn,
    TextColumn,
    column_from_json,
)
from autoens.data.first_row import first_row
from autoens.data.frames import (
    as_frame,
    as_frame_or_array,
    column_names,
    find_columns,
    has_names,
    is_record,
    refuse_complex,
)
from autoens.data.roles import infer_columns
from autoens.data.table import Table
from autoens.errors import InputError, suggestion

FORMAT = 1
LARGEST = 1e30
_CELLS_AT_A_TIME = 250_000
_FRAME_ROWS_AT_A_TIME = 5_000
"""Each slice of a frame can cost a step for each column, so a wide one must not be cut thin."""


class Schema:
    """It never changes once made, so threads can share it."""

    def __init__(self, columns: Iterable[Column], named: bool) -> None:
        self.columns = tuple(columns)
        self.named = named
        self._features = [column for column in self.columns if isinstance(column, FeatureColumn)]
        self._texts = [column for column in self.columns if isinstance(column, TextColumn)]
        self.used = [c.name for c in self.columns if isinstance(c, FeatureColumn | TextColumn)]
        self.text_columns = [column.name for column in self._texts]
        self.feature_names = [name for column in self._features for name in column.feature_names]
        self.sources = [column.name for column in self._features for _ in column.feature_names]
        self._levels = tuple(column.levels for column in self._features for _ in column.feature_names)

        # Cells are handled in this order: the feature columns, then the text columns.
        self._needs = [column.name for column in (*self._features, *self._texts)]
        self._labels = pd.Index([column.name for column in self.columns]).array
        self._places = np.array(find_columns(self._labels.tolist(), self._needs), dtype=int)
        self._slots = np.cumsum([0, *(len(column.feature_names) for column in self._features)])
        self._is_number = np.array([isinstance(column, NumberColumn) for column in self._features], bool)
        self._offsets = np.array([getattr(column, "offset", 0.0) for column in self._features])

    @classmethod
    def infer(cls, data: Any, roles: Mapping[str, str] | None = None) -> Schema:
        """Settle each column's role and rules. `roles` overrides the guess for the columns that it names."""
        frame = as_frame(data)
        schema = cls(guess_columns(frame, roles), has_names(frame))
        if not schema.used:
            found = ", ".join(f"'{column.name}' ({column.role})" for column in schema.columns[:10])
            raise InputError(f"No usable column: there are only {found}. Add a feature, or state a role.")
        return schema

    def encode(self, data: Any) -> Table:
        """Apply the rules to any kind of table, or to one record."""
        if isinstance(data, pd.DataFrame):
            # Comparing labels is quicker than listing them, which shows in the time for one row.
            by_place = not has_names(data) or self._labels.equals(data.columns.values)
            places = self._locate(None if by_place else data.columns.tolist(), len(data.columns))
            if len(data) != 1 or data.attrs:  # A row from a file may carry clues.
                return self._encode_frame(data, places)
            cells = first_row(data)
            return self._encode_row([cells[place] for place in places.tolist()])
        if isinstance(data, list) and len(data) == 1 and isinstance(data[0], Mapping):
            data = data[0]
        if isinstance(data, Mapping) and not hasattr(data, "toarray") and is_record(data):
            return self._encode_row(self._cells_of_record(data))
        table = as_frame_or_array(data)
        return self._encode_array(table) if isinstance(table, np.ndarray) else self.encode(table)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "named": self.named, "columns": [asdict(c) for c in self.columns]}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Schema:
        if fields["format"] != FORMAT:
            raise InputError(f"The schema has format {fields['format']}, not {FORMAT}. Upgrade autoens.")
        return cls(map(column_from_json, fields["columns"]), fields["named"])

    def _locate(self, labels: list[Any] | None, width: int) -> np.ndarray:
        """Where each needed column is: by name if both sides have names, else by position."""
        if self.named and labels is not None:
            return np.array(find_columns(column_names(labels), self._needs), dtype=int)
        if width != len(self.columns):
            raise InputError(
                f"X has {width} features, but autoens is expecting {len(self.columns)} features as input."
            )
        return self._places

    def _cells_of_record(self, record: Mapping[Any, Any]) -> list[Any]:
        try:
            return [record[name] for name in self._needs]
        except KeyError:
            cells = list(record.values())
            return [cells[place] for place in self._locate(list(record), len(cells))]

    def _encode_row(self, cells: Sequence[Any]) -> Table:
        features: list[float] = []
        for column, cell in zip(self._features, cells, strict=False):
            features += column.expand(column.read_cell(cell))
        texts = np.empty((1, len(self._texts)), object)
        for slot, text_column in enumerate(self._texts):
            texts[0, slot] = text_column.read_cell(cells[len(self._features) + slot])
        return Table(_narrow(np.array([features])), self._levels, texts)

    def _encode_array(self, array: np.ndarray) -> Table:
        places = self._locate(None, array.shape[1])
        if is_numeric(array.dtype) and self._is_number.all() and not self._texts:
            table = self._empty_table(len(array))
            for rows in _row_slices(*array.shape):
                table.values[rows] = _narrow(array[rows, places] - self._offsets)
            return table
        if len(array) == 1:
            return self._encode_row(list(array[0, places]))
        return self._encode_frame(as_frame(array), places)

    def _encode_frame(self, frame: pd.DataFrame, places: np.ndarray) -> Table:
        table = self._empty_table(len(frame))
        feature_places, text_places = np.split(places, [len(self._features)])
        dtypes = frame.dtypes.to_numpy()[feature_places]
        refuse_complex(dtypes)
        ready = self._is_number & np.array([is_numeric(dtype) for dtype in dtypes], bool)
        if ready.any():
            self._fill_numbers(table.values, frame.take(feature_places[ready], axis=1), ready)
        others = np.flatnonzero(~ready)
        clues = self._clues_to_follow(frame) if len(others) else Clues()
        for index in others:
            column = self._features[index]
            read = column.read_column(frame.iloc[:, feature_places[index]], clues)
            for slot, feature in enumerate(column.expand(read), self._slots[index]):
                table.values[:, slot] = _narrow(feature)
        for slot, (text_column, place) in enumerate(zip(self._texts, text_places, strict=True)):
            table.texts[:, slot] = map_cells(frame.iloc[:, place], text_column.read_cell, object)
        return table

    def _fill_numbers(self, values: np.ndarray, numbers: pd.DataFrame, which: np.ndarray) -> None:
        """Copy the columns that are numbers already as one block, at no cost for each column."""
        slots, offsets = self._slots[:-1][which], self._offsets[which]
        for rows in _row_slices(*numbers.shape, fewest=_FRAME_ROWS_AT_A_TIME):
            block = numbers.iloc[rows].to_numpy(np.float64, na_value=np.nan)
            values[rows, slots] = _narrow(block - offsets)

    def _clues_to_follow(self, frame: pd.DataFrame) -> Clues:
        """The frame's clues, unless the training data mixed conventions from column to column."""
        clues = Clues.of(frame)
        stored = {(c.notation.noun, c.convention) for c in self._features if isinstance(c, ParsedColumn)}
        nouns = [noun for noun, convention in stored if convention]
        return replace(clues, shown={noun: v for noun, v in clues.shown.items() if nouns.count(noun) < 2})

    def _empty_table(self, rows: int) -> Table:
        values = np.empty((rows, len(self._levels)), np.float32)
        return Table(values, self._levels, np.empty((rows, len(self._texts)), object))


def guess_columns(frame: pd.DataFrame, roles: Mapping[str, str] | None) -> list[Column]:
    """Check a training frame and the stated roles, and give each column its record."""
    rows, width = frame.shape
    if width == 0:
        raise InputError(f"No column: 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required.")
    if rows < 2:
        raise InputError(
            f"The data has {'one row' if rows else 'no rows'}: {rows} sample(s) (shape={frame.shape}) "
            "while a minimum of 2 is required."
        )
    refuse_complex(frame.dtypes)
    names = column_names(frame.columns.tolist())
    roles = roles or {}
    for role in roles.values():
        if role not in ROLES:
            raise InputError(f"'{role}' is not a role. {suggestion(role, ROLES)}")
    places = find_columns(names, [str(name) for name in roles])
    stated = {names[place]: role for place, role in zip(places, roles.values(), strict=True)}
    return infer_columns(frame.set_axis(names, axis=1), stated, named=has_names(frame))


def _narrow(values: np.ndarray) -> np.ndarray:
    """The one rule for infinities and huge values: they keep their sign and stay the most extreme."""
    return np.minimum(np.maximum(values, -LARGEST), LARGEST).astype(np.float32)


def _row_slices(rows: int, width: int, *, fewest: int = 1) -> list[slice]:
    """Slices small enough for their temporary copies to stay in the processor's cache."""
    step = max(fewest, _CELLS_AT_A_TIME // width)
    return [slice(start, start + step) for start in range(0, rows, step)]
