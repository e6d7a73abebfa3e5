"""What a table as a whole shows about how its cells are written."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from autoens.data.cells import sample_cells
from autoens.data.dates import DATES, DAY_FIRST, monthly_convention
from autoens.data.notation import Notation, is_missing
from autoens.data.numbers import COMMA, NUMBERS

_ATTRIBUTE = "autoens_clues"


@dataclass(frozen=True)
class Clues:
    """It travels in `attrs`, which pandas hands on to the columns and slices of a frame."""

    shown: dict[str, list[str]] = field(default_factory=dict)
    """For "number" and "date", the conventions that some column shows."""
    untyped: bool = False
    """Nobody chose the types, as in a CSV file, so digits held as text say nothing about being codes."""
    semicolons: bool = False
    """Spreadsheets separate with semicolons where the comma is the decimal mark."""

    @classmethod
    def of(cls, data: pd.DataFrame | pd.Series) -> Clues:
        return cls(**data.attrs.get(_ATTRIBUTE, {}))

    def attach(self, frame: pd.DataFrame) -> None:
        frame.attrs[_ATTRIBUTE] = asdict(self)

    def with_evidence(self, samples: list[list[Any]]) -> Clues:
        """These clues, and those in some cells from each of a table's columns."""
        shown = {}
        for notation in (NUMBERS, DATES):
            found = set(self.shown.get(notation.noun, ()))
            for cells in samples:
                if mostly_fits(notation, cells[:20]):
                    found |= notation.shown(cells)
            shown[notation.noun] = sorted(found)
        return Clues(shown, self.untyped, self.semicolons)

    def convention(self, notation: Notation) -> str | None:
        """The table's convention, if its columns agree on one."""
        shown = self.shown.get(notation.noun, [])
        return shown[0] if len(shown) == 1 else None

    def settle(self, notation: Notation, cells: pd.Series, stored: str | None = None) -> str | None:
        """The convention for a column's ambiguous cells, or None if they must be refused."""
        known = notation.shown_in_column(cells) or self.convention(notation) or stored
        return known or self._assumed(notation, cells)

    def _assumed(self, notation: Notation, cells: pd.Series) -> str | None:
        if notation is NUMBERS:
            return None if self.semicolons or COMMA in self.shown.get(NUMBERS.noun, []) else NUMBERS.default
        if self.convention(NUMBERS) == COMMA:
            return DAY_FIRST  # No country with a decimal comma puts the month first.
        return monthly_convention(sample_cells(cells)) if cells.dtype.kind == "O" else None


def mostly_fits(notation: Notation, cells: list[Any]) -> bool:
    """Whether nine in ten of the cells that hold anything are written in a notation."""
    filled = [cell for cell in cells if not is_missing(cell)]
    allowed_misfits = len(filled) // 10
    for cell in filled:
        allowed_misfits -= not notation.fits(cell)
        if allowed_misfits < 0:
            return False
    return bool(filled)


def text_samples(frame: pd.DataFrame) -> list[list[Any]]:
    """Some cells from each column that may hold text."""
    places = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"]
    return [sample_cells(frame.iloc[:, place], 200) for place in places]
