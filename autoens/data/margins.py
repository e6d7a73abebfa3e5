"""Rows under the header that are not data: a row of units, and a row of totals at the end."""

from __future__ import annotations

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
    words = {place: cell for place, cell in enumerate(rows[0]) if cell_text(cell)}
    return bool(words) and all(
        not (NUMBERS.fits(word) or DATES.fits(word))
        and (word == "-" or not is_missing(word))
        and any(mostly_fits(kind, [row[place] for row in rows[1:]]) for kind in (NUMBERS, DATES))
        for place, word in words.items()
    )


def ends_with_totals(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the last row is a word such as "Total", which no row above it has, and then only numbers."""
    filled = [
        (place, text) for place, cell in enumerate(rows[-1] if rows else ()) if (text := cell_text(cell))
    ]
    if len(rows) < 3 or not filled:
        return False
    (place, label), *sums = filled
    return (
        bool(_CLOSING.fullmatch(label))
        and all(cell_text(row[place]) != label for row in rows[:-1])
        and all(NUMBERS.fits(text) or is_missing(text) for _, text in sums)
    )
