"""The table in a workbook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from autoens.data.cells import cell_text
from autoens.data.frames import name_key
from autoens.data.header import checked_names, find_header
from autoens.data.margins import NEIGHBOURS, ends_with_footer, starts_with_units
from autoens.errors import InputError, suggestion

type Rows = list[list[Any]]


def read_workbook(path: Path, needs: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """The sheet of that name or, without one, the only visible sheet that has the needed columns."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in _candidates(book, path, sheet)
            }
    except CalamineError as error:
        raise InputError(f"{path.name} is not a readable workbook: {error}.") from error
    rows = _choose({name: rows for name, rows in sheets.items() if rows}, path, needs)
    header = find_header(rows, needs)
    cells = ([_tidy(row[place]) for place in header.names] for row in rows[header.row + 1 :])
    filled = [row for row in cells if any(map(cell_text, row))]
    filled = filled[
        starts_with_units(filled[:NEIGHBOURS]) : len(filled) - ends_with_footer(filled[-NEIGHBOURS:])
    ]
    return pd.DataFrame(filled, columns=checked_names(header, path.name), dtype=object).infer_objects()


def _candidates(book: CalamineWorkbook, path: Path, sheet: str | None) -> list[str]:
    if sheet is None:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        return [about.name for about in book.sheets_metadata if (about.typ, about.visible) == shown]
    if sheet not in book.sheet_names:
        raise InputError(f"Sheet '{sheet}' is not in {path.name}. {suggestion(sheet, book.sheet_names)}")
    return [sheet]


def _choose(sheets: dict[str, Rows], path: Path, needs: Sequence[str]) -> Rows:
    if not sheets:
        raise InputError(f"{path.name} is empty.")
    headers = {name: find_header(rows, needs) for name, rows in sheets.items()}
    merits = {name: (header.needs_found, len(header.names) > 1) for name, header in headers.items()}
    best = [name for name in sheets if merits[name] == max(merits.values())]
    if len(best) == 1 and (len(sheets) == 1 or not needs or headers[best[0]].needs_found):
        return sheets[best[0]]
    if headers[best[0]].needs_found < len(set(map(name_key, needs))):
        wanted = ", ".join(f"'{need}'" for need in needs[:10])
        raise InputError(f"No sheet of {path.name} has the columns {wanted}. It has: {', '.join(sheets)}.")
    raise InputError(
        f"Several sheets of {path.name} could be the table: {', '.join(best)}. Name one with --sheet."
    )


def _tidy(cell: Any) -> Any:
    """A workbook holds every number as a float, and every blank as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
