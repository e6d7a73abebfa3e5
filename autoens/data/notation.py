"""What numbers and dates share: each is written in one of two conventions, and a cell may fit both.

`1,5` and `25/12/2024` can be read in one way only, so they show their convention. `1,234` and `03/04/2025`
take it from the first of these that has one: their column, their file, the training data, a safe assumption.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.cells import cell_text, distinct, quoted
from autoens.errors import InputError

MISSING_MARKS = frozenset(
    {"", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "..", "\\n", "<na>"}
    | {"na", "n/a", "n.a.", "n.a", "k.a.", "nan", "nat", "nil", "none", "null", "missing", "unknown"}
    | {"#n/a", "#nv", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!"}
)
_ENOUGH_CLUES = 20
_FIRST_LOOK_ROWS = 200


def is_missing(cell: Any) -> bool:
    """Whether a cell stands for no value, given that its column holds numbers or dates."""
    return cell_text(cell).lower() in MISSING_MARKS


@dataclass(frozen=True)
class Notation:
    noun: str
    conventions: tuple[str, str]
    default: str | None
    """The convention to assume when nothing speaks for or against it, if either is safe."""
    parse: Callable[[str, str], float | None]
    """The value of a text in one convention, or None if it has none."""
    convert: Callable[[Any], float | None]
    """The value of a cell that is not text, or None if it is of another kind."""
    convert_column: Callable[[pd.Series, str | None], np.ndarray | None]
    """A vectorised short cut to the same values, or None where it does not apply."""
    could_show: Callable[[str], object]
    """A quick test that is false for most texts that read the same in both conventions."""
    advice: str
    """How to write a value so that it is not ambiguous."""

    def fits(self, cell: Any) -> bool:
        """Whether the cell has a value in either convention."""
        return self._value(cell, self.conventions[0], "") is not None

    def shown(self, cells: Iterable[Any]) -> set[str]:
        """The conventions for which some cell is evidence."""
        texts = (cell.strip() for cell in cells if isinstance(cell, str) and self.could_show(cell))
        fitting = ([way for way in self.conventions if self.parse(text, way) is not None] for text in texts)
        return set(islice((ways[0] for ways in fitting if len(ways) == 1), _ENOUGH_CLUES))

    def shown_in_column(self, cells: pd.Series) -> str | None:
        """The convention of a column whose cells show exactly one."""
        if cells.dtype.kind in "biufmM":
            return None
        shown = self.shown(_first_then_distinct(cells))
        return shown.pop() if len(shown) == 1 else None

    def read_cell(self, cell: Any, convention: str | None, column: str, *, lenient: bool = False) -> float:
        """The cell's value. NaN is a missing one or, if `lenient`, one that cannot be read."""
        value = self._value(cell, convention, column)
        if value is not None:
            return value
        if lenient or is_missing(cell):
            return math.nan
        raise UnreadableCell(column, quoted(cell), self.noun)

    def read_column(
        self, cells: pd.Series, convention: str | None, column: str, *, lenient: bool = False
    ) -> np.ndarray:
        """`read_cell` for every row, as float64."""
        converted = self.convert_column(cells, convention)
        if converted is not None:
            return converted
        values, places = distinct(cells)
        return np.array([self.read_cell(v, convention, column, lenient=lenient) for v in values])[places]

    def _value(self, cell: Any, convention: str | None, column: str) -> float | None:
        if not isinstance(cell, str) and (value := self.convert(cell)) is not None:
            return value
        text = cell_text(cell)
        if convention and (value := self.parse(text, convention)) is not None:
            return value
        readings = {self.parse(text, way) for way in self.conventions if way != convention} - {None}
        if len(readings) > 1:
            raise InputError(
                f"Column '{column}' holds {quoted(text)}, which can be read with {self.conventions[0]} or "
                f"with {self.conventions[1]}, and the data does not show which. {self.advice}"
            )
        return readings.pop() if readings else None


class UnreadableCell(InputError):
    """A cell in a column of numbers or dates is something else."""

    @property
    def cell(self) -> str:
        return self.args[1]

    def __str__(self) -> str:
        column, cell, noun = self.args
        return f"Column '{column}' holds {cell}, which is not a {noun}. Correct it or leave it blank."


def _first_then_distinct(cells: pd.Series) -> Iterator[Any]:
    # The first rows nearly always settle the matter, which saves hashing a long column.
    yield from cells.array[:_FIRST_LOOK_ROWS].tolist()
    if len(cells) > _FIRST_LOOK_ROWS:
        yield from distinct(cells)[0]
