"""Finding the header among the first rows of a sheet or a text file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autoens.data.cells import cell_text
from autoens.data.frames import column_names, name_key

ROWS_SEARCHED = 60


@dataclass(frozen=True)
class Header:
    row: int
    names: dict[int, str]
    """Each column's name by its place. Columns with neither a name nor values are left out."""
    needs_found: int


def find_header(rows: Sequence[Sequence[Any]], needs: Sequence[str]) -> Header:
    """The first of the rows that name the most needed columns, preferring one as wide as the table."""
    texts = [[cell_text(cell) for cell in row] for row in rows[:ROWS_SEARCHED]]
    filled = [{place for place, text in enumerate(row) if text} for row in texts]
    widths = sorted(len(places) for places in filled if places)
    usual_width = widths[len(widths) * 3 // 4] if widths else 0
    wanted = {name_key(need) for need in needs}

    def merit(index: int) -> tuple[int, bool]:
        # pandas and R leave the name of the index column blank.
        width = len(filled[index]) + (0 not in filled[index] and max(filled[index], default=0) > 0)
        found = wanted.intersection(map(name_key, texts[index])) if wanted else wanted
        return len(found), width >= 0.8 * usual_width

    best = max(range(len(texts)), key=merit)
    labels = dict(enumerate(texts[best]))
    places = sorted(place for place in set().union(*filled[best:]) if place in labels)
    return Header(best, {place: labels[place] or f"Unnamed: {place}" for place in places}, merit(best)[0])


def checked_names(header: Header, where: str) -> list[str]:
    return column_names(header.names.values(), where)
