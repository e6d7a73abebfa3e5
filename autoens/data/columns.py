"""A column's role and the rules, settled at fit, that turn its cells into features."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from autoens.data.cells import category_key, cell_text, loose_key, map_cells
from autoens.data.clues import Clues
from autoens.data.dates import DATES, SECONDS_A_DAY, calendar
from autoens.data.limits import check_cell_length
from autoens.data.notation import Notation
from autoens.data.numbers import NUMBERS

ROLES = ("number", "category", "date", "text", "id", "constant")
_PLAIN_NUMBERS = frozenset({float, np.float64, np.float32, np.int64, np.int32})


@dataclass(frozen=True)
class Column:
    """On its own, a column that is not used: an id or a constant."""

    name: str
    role: str


@dataclass(frozen=True)
class TextColumn(Column):
    def read_cell(self, cell: Any) -> str:
        text = cell_text(cell)
        check_cell_length(len(text), self.name)
        return text


@dataclass(frozen=True)
class FeatureColumn(Column):
    """A column is read as one float a row, which `expand` turns into its features."""

    @property
    def feature_names(self) -> list[str]:
        return [self.name]

    @property
    def levels(self) -> int:
        return 0

    def read_cell(self, cell: Any) -> float:
        raise NotImplementedError

    def read_column(self, cells: pd.Series, clues: Clues) -> np.ndarray:
        raise NotImplementedError

    def expand(self, value: Any) -> list[Any]:
        """The features of one float, or of an array of them."""
        return [value]


@dataclass(frozen=True)
class CategoryColumn(FeatureColumn):
    categories: list[str]
    """The keys, from the commonest to the rarest."""

    @property
    def levels(self) -> int:
        return len(self.categories)

    def read_cell(self, cell: Any) -> float:
        key = cell if type(cell) is str and cell in self._codes else category_key(cell)
        code = self._codes.get(key)
        return self._loose_codes.get(loose_key(key), math.nan) if code is None else code

    def read_column(self, cells: pd.Series, clues: Clues) -> np.ndarray:
        return map_cells(cells, self.read_cell)

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {key: float(code) for code, key in enumerate(self.categories)}

    @cached_property
    def _loose_codes(self) -> dict[str, float]:
        return {loose_key(key): code for key, code in reversed(self._codes.items())}


@dataclass(frozen=True)
class ParsedColumn(FeatureColumn):
    notation: ClassVar[Notation]

    convention: str | None = None
    """How the training data wrote its values, if it showed that."""
    stray: str | None = None
    """A word found among the training values, in quotes. If there is one, any word is a missing value."""

    def read_cell(self, cell: Any) -> float:
        convention = self.convention or self.notation.default
        return self.notation.read_cell(cell, convention, self.name, lenient=bool(self.stray))

    def read_column(self, cells: pd.Series, clues: Clues) -> np.ndarray:
        convention = clues.settle(self.notation, cells, self.convention)
        return self.notation.read_column(cells, convention, self.name, lenient=bool(self.stray))


@dataclass(frozen=True)
class NumberColumn(ParsedColumn):
    notation = NUMBERS

    offset: float = 0.0
    """Subtracted from a column whose differences float32 would otherwise lose."""

    def read_cell(self, cell: Any) -> float:
        plain = type(cell) in _PLAIN_NUMBERS or (type(cell) is int and cell.bit_length() < 64)
        return float(cell) if plain else super().read_cell(cell)

    def expand(self, value: Any) -> list[Any]:
        return [value - self.offset]


@dataclass(frozen=True)
class DateColumn(ParsedColumn):
    notation = DATES

    origin: float = 0.0
    """The day, counted from 1970, at which the trend is zero."""
    parts: list[str] = field(default_factory=list)
    """The calendar features that vary in the training data."""

    @property
    def feature_names(self) -> list[str]:
        return [f"{self.name} ({part})" for part in ("trend", *self.parts)]

    def expand(self, value: Any) -> list[Any]:
        # Long columns repeat their dates, so each distinct one is worked out once.
        if isinstance(value, np.ndarray):
            places, moments = pd.factorize(value, use_na_sentinel=False)
            return [feature[places] for feature in self._features(moments)]
        return self._features(value)

    def _features(self, value: Any) -> list[Any]:
        parts = calendar(value)
        return [value / SECONDS_A_DAY - self.origin, *(parts[part] for part in self.parts)]


def column_from_json(fields: dict[str, Any]) -> Column:
    kinds = {"number": NumberColumn, "category": CategoryColumn, "date": DateColumn, "text": TextColumn}
    return kinds.get(fields["role"], Column)(**fields)
