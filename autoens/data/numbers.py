"""Numbers as people write them: 1234.5, 1.234,50 €, (1,200), 12%, TRUE, 08:30."""

import datetime as dt
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from autoens.data.cells import TRUTH_VALUES, is_numeric
from autoens.data.notation import MISSING_MARKS, Notation

POINT, COMMA = "a decimal point", "a decimal comma"

_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|CZK"
    r"|kr\.?|Fr\.|Rs\.?|zł|Kč)"
)
_DRESSED = re.compile(
    rf"(?P<before>[-+(]?\s*(?:{_CURRENCY}\s*)?[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019\s]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<after>[-)]?\s*(?:%|{_CURRENCY})?[-)]?)"
)


def _digits_pattern(mark: str, separator: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{separator}'\u2019\s][0-9]{{3}})+"
    lakhs = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    grouped = f"{thousands}|{lakhs}" if separator == "," else thousands
    return re.compile(rf"([0-9]*|{grouped})(?:[{mark}]([0-9]*))?")


_DIGITS = {POINT: _digits_pattern(".", ","), COMMA: _digits_pattern(",", ".")}
# Full-width characters, the minus sign and the en dash.
_ASCII_FORMS = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {0x2212: ord("-"), 0x2013: ord("-")}
_NOT_A_DIGIT = re.compile(r"[^0-9]")
_CLOCK = re.compile(r"([0-9]{1,3}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")
_INFINITIES = {sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in ("inf", "infinity")}
_DURATION_TYPES = (dt.timedelta, np.timedelta64)
_NUMBER_TYPES = (float, int, np.floating, np.integer, np.bool_, Decimal, Fraction)
_WORDS = TRUTH_VALUES | _INFINITIES
_MISSING_SPELLINGS = sorted({case(mark) for mark in MISSING_MARKS for case in (str, str.upper, str.title)})


def _parse(text: str, convention: str) -> float | None:
    if not text.isascii():
        text = text.translate(_ASCII_FORMS)
    dressed = _DRESSED.fullmatch(text)
    if not dressed:
        return _parse_word_or_clock(text)
    before, digits, exponent, after = dressed.groups()
    parts = _DIGITS[convention].fullmatch(digits)
    signs = before + after
    if not parts or signs.count("(") != signs.count(")"):
        return None
    whole = parts[1] if parts[1].isdigit() else _NOT_A_DIGIT.sub("", parts[1])
    # Shifting the exponent makes 7.3% exactly 0.073, which dividing by 100 does not.
    power = (int(exponent[1:]) if exponent else 0) - (2 if "%" in after else 0)
    value = float(f"{whole}.{parts[2] or 0}e{power}")
    return -value if "-" in signs or "(" in signs else value


def _parse_word_or_clock(text: str) -> float | None:
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3] or 0)
    value = _WORDS.get(text.lower())
    return None if value is None else float(value)


def _convert(cell: Any) -> float | None:
    if isinstance(cell, _DURATION_TYPES):
        return pd.Timedelta(cell) / pd.Timedelta(seconds=1)
    if not isinstance(cell, _NUMBER_TYPES):
        return None
    try:
        return float(cell)
    except OverflowError:
        return math.inf if cell > 0 else -math.inf


def _convert_column(cells: pd.Series, convention: str | None) -> np.ndarray | None:
    if is_numeric(cells.dtype):
        return cells.to_numpy(np.float64, na_value=np.nan)
    if not isinstance(cells.dtype, pd.StringDtype) or convention is None or len(cells) < 100:
        return None
    texts = pa.array(cells)
    missing = pc.is_in(texts, pa.array(_MISSING_SPELLINGS, texts.type))
    if pc.any(missing).as_py():
        texts = pc.if_else(missing, None, texts)
    if convention == COMMA:
        if pc.any(pc.match_substring(texts, ".")).as_py():
            return None
        texts = pc.replace_substring(texts, ",", ".")
    numbers = try_cast(texts, pa.float64())
    return None if numbers is None else numbers.to_numpy(zero_copy_only=False)


def try_cast(texts: pa.Array | pa.ChunkedArray, to: pa.DataType) -> Any:
    """The texts as another Arrow type, or None if any of them is not written in that type's plain form."""
    try:
        # Arrow is slow to fail on a long column, and the first rows usually decide.
        texts[:200].cast(to)
        return texts.cast(to)
    except pa.ArrowInvalid:
        return None


NUMBERS = Notation(
    noun="number",
    conventions=(POINT, COMMA),
    default=POINT,
    parse=_parse,
    convert=_convert,
    convert_column=_convert_column,
    could_show=lambda text: "." in text or "," in text,
    advice="Save the column without thousands separators and with four decimals, or as a workbook.",
)
