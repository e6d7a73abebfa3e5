"""Deciding what each column of the training data is."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.cells import cell_text, count_keys, is_numeric, loose_key, sample_cells, sample_rows
from autoens.data.clues import Clues, mostly_fits, text_samples
from autoens.data.columns import CategoryColumn, Column, DateColumn, NumberColumn, TextColumn
from autoens.data.dates import DATES, SECONDS_A_DAY, calendar
from autoens.data.limits import check_cell_length
from autoens.data.notation import Notation, UnreadableCell, is_missing
from autoens.data.numbers import NUMBERS
from autoens.errors import InputError

# In fewer rows, values are all distinct by chance.
_ROWS_TO_TELL_AN_ID = 20
_ID_WORDS = {"id", "uuid", "guid", "key"}
_ID_NAMES = {"index", "idx", "row", "row number", "rownames", "no", "nr", "unnamed 0"}
_TIME_WORDS = {"t", "time", "step", "period", "year", "quarter", "month", "week", "day", "hour", "age"}
_CELLS_AT_A_TIME = 4_000_000
_SHARE_OF_SLIPS = 0.1


def infer_columns(frame: pd.DataFrame, roles: Mapping[str, str], *, named: bool) -> list[Column]:
    """A record for each column of a frame whose names are strings. `roles` overrides the guesses."""
    clues = _table_clues(frame)
    numeric = [
        name
        for name, dtype in frame.dtypes.items()
        if is_numeric(dtype) and roles.get(name, "number") == "number"
    ]
    # Without names, or as the only column, a run of integers is what the caller means to learn from.
    find_ids = named and frame.shape[1] > 1
    columns: dict[str, Column] = {}
    step = max(1, _CELLS_AT_A_TIME // len(frame))
    for start in range(0, len(numeric), step):
        names = numeric[start : start + step]
        block = frame[names].to_numpy(np.float64, na_value=np.nan)
        templates = [NumberColumn(name, "number", clues.convention(NUMBERS)) for name in names]
        columns |= zip(names, _number_columns(templates, block, roles, find_ids), strict=True)
    return [columns.get(name) or _infer_column(frame[name], roles, clues, find_ids) for name in frame.columns]


def named_like_an_id(name: str) -> bool:
    words = name_words(name)
    return " ".join(words) in _ID_NAMES or bool(words and {words[0], words[-1]} & _ID_WORDS)


def holds_numbers(cells: list[Any], clues: Clues) -> bool:
    """Whether a sample of a column is quantities, and not words or codes made of digits."""
    if not _fits_well(NUMBERS, cells):
        return False
    filled = [cell for cell in cells if not is_missing(cell)]
    digits = [cell.strip() for cell in filled if isinstance(cell, str) and cell.strip().isdigit()]
    if any(not cell_text(cell).isdigit() and NUMBERS.fits(cell) for cell in filled):
        return True
    if any((code[0] == "0" and len(code) > 1) or len(code) > 15 for code in digits):
        return False
    # Digits stay text by their author's choice, unless a mark such as "n/a" forced them to.
    return clues.untyped or len(digits) < sum(cell != "" for cell in cells)


def _table_clues(frame: pd.DataFrame) -> Clues:
    clues = Clues.of(frame)
    if not clues.shown:
        clues = clues.with_evidence(text_samples(frame))
    # Where even the fractions are text and nothing is a number, nobody has chosen types.
    all_text = all(isinstance(dtype, pd.StringDtype) for dtype in frame.dtypes)
    return replace(clues, untyped=True) if all_text and clues.shown[NUMBERS.noun] else clues


def _infer_column(cells: pd.Series, roles: Mapping[str, str], clues: Clues, find_ids: bool) -> Column:
    name = cells.name
    role = roles.get(name) or _parsed_role(cells, clues)
    if role == "number":
        values, convention, stray = _parse(NUMBERS, cells, clues)
        template = NumberColumn(name, role, convention, stray)
        return _number_columns([template], values[:, None], roles, find_ids)[0]
    if role == "date":
        return _date_column(cells, clues, stated=name in roles)
    if role in ("id", "constant"):
        return Column(name, role)
    counts = count_keys(cells)
    check_cell_length(max(map(len, counts)), name)
    role = role or _role_of_words(cells, counts)
    if role == "category":
        return CategoryColumn(name, role, _categories(counts))
    return TextColumn(name, role) if role == "text" else Column(name, role)


def _categories(counts: dict[str, int]) -> list[str]:
    """The commonest first. A rare spelling of a common word, as "NORD" beside "Nord", counts as that word."""
    kept: dict[str, int] = {}
    usual_spelling: dict[str, str] = {}
    for key in sorted(sorted(counts.keys() - {""}), key=counts.__getitem__, reverse=True):
        usual = usual_spelling.setdefault(loose_key(key), key)
        is_slip = not key.isdigit() and counts[key] <= _SHARE_OF_SLIPS * counts[usual]
        spelling = usual if is_slip else key
        kept[spelling] = kept.get(spelling, 0) + counts[key]
    return sorted(sorted(kept), key=kept.__getitem__, reverse=True)


def _parsed_role(cells: pd.Series, clues: Clues) -> str | None:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    sample = sample_cells(cells)
    if holds_numbers(sample, clues):
        return "number"
    # A postcode can pass for a spreadsheet's date serial, and an account number for 20250403.
    return "date" if _fits_well(DATES, sample) and not mostly_fits(NUMBERS, sample) else None


def _fits_well(notation: Notation, cells: list[Any]) -> bool:
    if not mostly_fits(notation, cells):
        return False
    texts = {cell_text(cell): cell for cell in cells if not is_missing(cell)}
    # Among a handful of values, as in 1, 2, 3, "4 or more", the word is a level and not a slip.
    return len(texts) > 10 or all(notation.fits(cell) for cell in texts.values())


def _parse(notation: Notation, cells: pd.Series, clues: Clues) -> tuple[np.ndarray, str | None, str | None]:
    """A column's values, its convention, and the first cell that could not be read."""
    convention = clues.settle(notation, cells)
    try:
        return notation.read_column(cells, convention, cells.name), convention, None
    except UnreadableCell as error:
        values = notation.read_column(cells, convention, cells.name, lenient=True)
        if np.isnan(values).all():
            raise InputError(
                f"Column '{cells.name}' holds no {notation.noun}. Give it another role."
            ) from None
        return values, convention, error.cell


def _number_columns(
    templates: list[NumberColumn], block: np.ndarray, roles: Mapping[str, str], find_ids: bool
) -> list[Column]:
    """Complete the record for each column of a float64 block, or replace it by an id or a constant."""
    low, high = np.fmin.reduce(block), np.fmax.reduce(block)
    constant = np.isnan(low) | ((low == high) & ~np.isnan(block).any(axis=0))
    offsets = _offsets(block, low, high).tolist()
    columns: list[Column] = []
    for place, column in enumerate(templates):
        guessed = column.name not in roles
        if guessed and constant[place]:
            columns.append(Column(column.name, "constant"))
        elif guessed and find_ids and _is_row_id(column.name, block[:, place]):
            columns.append(Column(column.name, "id"))
        else:
            columns.append(replace(column, offset=offsets[place]) if offsets[place] else column)
    return columns


def _offsets(block: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The median of each column that float32 would cut to about a thousand steps or fewer, else 0."""
    sample = block[sample_rows(len(block), 500)]
    ordered = np.sort(np.where(np.isfinite(sample), sample, np.nan), axis=0)
    last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
    lower, median, upper = (ordered[(last * q).astype(int), np.arange(len(last))] for q in (0.1, 0.5, 0.9))
    with np.errstate(invalid="ignore", over="ignore"):
        # Deciles ignore a placeholder such as 0 among large values.
        spread = np.where(upper > lower, upper - lower, high - low)
        rounded = (np.abs(ordered.astype(np.float32) - ordered) > 0).any(axis=0)
        rounded |= (low < high) & (low.astype(np.float32) == high.astype(np.float32))
        return np.where(rounded & (spread < 1e-4 * np.abs(median)), median, 0.0)


def _is_row_id(name: str, values: np.ndarray) -> bool:
    rows = len(values)
    if rows < _ROWS_TO_TELL_AN_ID:
        return False
    if named_like_an_id(name):
        return bool((values == np.floor(values)).all()) and len(np.unique(values)) >= 0.95 * rows
    # A counter may skip the rows that were left out for having no target.
    counts_rows = 0 <= values[0] <= 2 and rows - 1 <= values[-1] <= 1.1 * rows
    if not counts_rows or _TIME_WORDS & set(name_words(name)):
        return False
    return bool((values == np.floor(values)).all() and (np.diff(values) > 0).all())


def name_words(name: str) -> list[str]:
    """The words in a name such as "customerID" or "order_id", in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _date_column(cells: pd.Series, clues: Clues, *, stated: bool) -> Column:
    seconds, convention, stray = _parse(DATES, cells, clues)
    known = pd.unique(seconds[~np.isnan(seconds)])
    if not stated and len(known) + np.isnan(seconds).any() < 2:
        return Column(cells.name, "constant")
    sample = known[sample_rows(len(known), 5000)]
    parts = [part for part, values in calendar(sample).items() if len(np.unique(values)) > 1]
    origin = float(np.median(sample) // SECONDS_A_DAY) if len(sample) else 0.0
    return DateColumn(cells.name, "date", convention, stray, origin, parts)


def _role_of_words(cells: pd.Series, counts: dict[str, int]) -> str:
    if len(counts) == 1:
        return "constant"
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    filled, kinds = len(cells) - counts.get("", 0), len(counts) - ("" in counts)
    texts = [text for cell in sample_cells(cells) if (text := cell_text(cell))]
    words = np.mean([_count_words(text) for text in texts]) if texts else 0
    if words >= 6 and (kinds > 100 or kinds > filled / 2):
        return "text"
    if filled < _ROWS_TO_TELL_AN_ID:
        return "category"
    # Short names that seldom repeat, as of cars or products, still share words worth learning from.
    if words >= 1.8 and kinds > filled / 2 and not named_like_an_id(cells.name):
        return "text"
    return "id" if kinds >= 0.95 * filled else "category"


def _count_words(text: str) -> float:
    """Words, with two characters counted as one in the scripts that use no spaces."""
    unspaced = 0 if text.isascii() else len(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]", text))
    return max(len(text.split()), unspaced / 2)
