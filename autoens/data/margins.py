"""Rows under the header that are not data: a row of units, and totals or a note at the end."""

import re
from collections.abc import Sequence
from typing import Any

from autoens.data.cells import cell_text
from autoens.data.clues import mostly_fits
from autoens.data.dates import DATES
from autoens.data.notation import is_missing
from autoens.data.numbers import NUMBERS

NEIGHBOURS = 30
_CLOSING = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|totale):?|```", re.IGNORECASE)


def starts_with_units(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the first row holds only words, each above numbers or dates."""
    if len(rows) < 3 or len(rows[0]) < 2:
        return False
    places = [place for place, cell in enumerate(rows[0]) if cell_text(cell)]
    return bool(places) and all(_is_word_among_values(rows, 0, place) for place in places)


def _is_word_among_values(rows: Sequence[Sequence[Any]], row: int, place: int) -> bool:
    column = [cells[place] for cells in rows]
    word = column.pop(row)
    return (
        not (NUMBERS.fits(word) or DATES.fits(word))
        and (word == "-" or not is_missing(word))
        and any(mostly_fits(kind, column) for kind in (NUMBERS, DATES))
    )


def ends_with_footer(rows: Sequence[Sequence[Any]]) -> bool:
    return len(rows) >= 3 and (_ends_with_totals(rows) or _ends_with_note(rows))


def _ends_with_note(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the last row is only a phrase, such as "Source: county records", under numbers or dates."""
    phrase, *others = map(cell_text, rows[-1])
    return len(others) > 1 and not any(others) and " " in phrase and _is_word_among_values(rows, -1, 0)


def _ends_with_totals(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the last row is a word such as "Total", which no row above it has, and then only numbers."""
    filled = [(place, text) for place, cell in enumerate(rows[-1]) if (text := cell_text(cell))]
    if not filled:
        return False
    (place, label), *sums = filled
    return (
        bool(_CLOSING.fullmatch(label))
        and all(cell_text(row[place]) != label for row in rows[:-1])
        and all(NUMBERS.fits(text) or is_missing(text) for _, text in sums)
    )
