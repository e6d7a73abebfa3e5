"""Single cells of any Python type, and the way to apply a rule for one cell to a whole column."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

TRUTH_VALUES = {"true": 1, "false": 0}
_PLAIN_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+")


def is_numeric(dtype: Any) -> bool:
    """Whether a NumPy, nullable or Arrow dtype holds numbers or booleans."""
    return dtype.kind in "biuf"


def cell_text(cell: Any) -> str:
    """The cell as text without outer spaces. A missing cell is empty, and 3.0 is "3"."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating | Decimal):
        number = float(cell)
        return str(int(number)) if number.is_integer() else repr(number)
    return str(cell)


def category_key(cell: Any) -> str:
    """One spelling for a value however it is stored: 3, 3.0 and "3.0" agree, as do True and "TRUE"."""
    text = cell_text(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    if "." in text and _PLAIN_DECIMAL.fullmatch(text):
        return text.rstrip("0").rstrip(".")
    return str(TRUTH_VALUES.get(text.lower(), text))


def loose_key(key: str) -> str:
    """What is left of a key after a spreadsheet drops its zeros or a typist changes its case or width."""
    if key.isdigit():
        return key.lstrip("0") or "0"
    return unicodedata.normalize("NFKC", key).casefold().removesuffix(".")


def distinct(cells: pd.Series) -> tuple[list[Any], np.ndarray]:
    """The distinct values, which end with None for the missing ones, and each row's place among them."""
    try:
        places, values = pd.factorize(cells.array)
    except TypeError, NotImplementedError:  # Lists and dicts cannot be hashed.
        places, values = pd.factorize(np.array([cell_text(cell) for cell in cells], dtype=object))
    places[places < 0] = len(values)
    return [*values.tolist(), None], places


def map_cells(cells: pd.Series, rule: Callable[[Any], Any], dtype: Any = np.float64) -> np.ndarray:
    """Apply `rule` to every cell, at the cost of one call for each distinct value."""
    values, places = distinct(cells)
    return np.array([rule(value) for value in values], dtype=dtype)[places]


def count_keys(cells: pd.Series) -> dict[str, int]:
    """The number of rows for each category key. Missing cells count under the empty key."""
    values, places = distinct(cells)
    counts: dict[str, int] = {}
    for value, count in zip(values, np.bincount(places).tolist(), strict=False):
        key = category_key(value)
        counts[key] = counts.get(key, 0) + count
    return counts


def sample_rows(rows: int, size: int) -> np.ndarray:
    """Up to `size` row numbers in order: always the same ones, and in step with no pattern in the rows."""
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def sample_cells(cells: pd.Series, size: int = 500) -> list[Any]:
    """Some cells that are not null, from the whole length of the column."""
    filled = np.flatnonzero(~np.asarray(cells.array.isna()))
    return cells.array.take(filled[sample_rows(len(filled), size)]).tolist()


def quoted(cell: Any) -> str:
    """A cell as a message shows it."""
    text = cell_text(cell)
    return f"'{text}'" if len(text) <= 40 else f"'{text[:37]}...'"
