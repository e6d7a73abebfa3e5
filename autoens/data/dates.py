"""Dates as people write them, read as seconds since 1970 in UTC, and the features made from them."""

import datetime as dt
import math
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from autoens.data.notation import Notation
from autoens.data.numbers import try_cast

DAY_FIRST, MONTH_FIRST = "the day first", "the month first"
SECONDS_A_DAY = 86_400

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MONTH_NAMES = (
    "january jan januar janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "pst": -8, "pdt": -7}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAMED_MONTH = r"(?P<month>[^\W\d]{3,10})"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_GAP = r"[-/.,\s]{0,2}"
_TIME = (
    r"(?:(?:t|,?\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"\s*(?P<half>[ap]m)?\s*(?P<zone>{'|'.join(_ZONE_HOURS)})?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
_LAYOUTS = [
    re.compile(_WEEKDAY + layout + _TIME)
    for layout in (
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<next>\d\d?)(?P=mark) ?{_YEAR}",
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"{_DAY}{_GAP}{_NAMED_MONTH}{_GAP}{_YEAR}",
        rf"{_NAMED_MONTH}{_GAP}{_DAY}[-/,\s]{{1,2}}{_YEAR}",
        rf"{_NAMED_MONTH}{_GAP}(?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d.*)?|\d{8}(?:T\d.*)?")
_SPREADSHEET_SERIAL = re.compile(r"[3-6]\d{4}(?:\.\d+)?")
_SERIAL_OF_1970 = 25_569


def _parse(text: str, convention: str) -> float | None:
    if _ISO.fullmatch(text):
        try:
            return _seconds(dt.datetime.fromisoformat(text))
        except ValueError:
            pass  # A date in ISO order may still end in "3:04 PM" or "UTC".
    if _SPREADSHEET_SERIAL.fullmatch(text):
        return float(round((float(text) - _SERIAL_OF_1970) * SECONDS_A_DAY))
    lowered = text.lower()
    for layout in _LAYOUTS:
        if match := layout.fullmatch(lowered):
            try:
                return _seconds(_moment(match.groupdict(), convention))
            except ValueError, KeyError:
                return None
    return None


def _moment(fields: dict[str, Any], convention: str) -> dt.datetime:
    year = int(fields["year"])
    if len(fields["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if "first" in fields:
        day, month = _day_and_month(fields, convention)
    else:
        day = int(fields.get("day", 1))
        month = int(fields["month"]) if fields["month"].isdigit() else _MONTHS[fields["month"]]
    hour, minute, second = (int(fields[unit] or 0) for unit in ("hour", "minute", "second"))
    if fields["half"]:
        hour = hour % 12 + (12 if fields["half"] == "pm" else 0)
    microsecond = int((fields["fraction"] or "").ljust(6, "0")[:6])
    return dt.datetime(year, month, day, hour, minute, second, microsecond, _zone(fields))


def _day_and_month(fields: dict[str, Any], convention: str) -> tuple[int, int]:
    first, second = int(fields["first"]), int(fields["next"])
    if fields["mark"] == ".":
        if len(fields["first"] + fields["next"] + fields["year"]) < 6:
            raise ValueError("1.2.10 is a version")
        if convention == MONTH_FIRST and second <= 12:
            raise ValueError("dates with dots have the day first")
    return (first, second) if convention == DAY_FIRST else (second, first)


def _zone(fields: dict[str, Any]) -> dt.tzinfo | None:
    if fields["offset"]:
        return dt.time.fromisoformat("00:00" + fields["offset"]).tzinfo
    return dt.timezone(dt.timedelta(hours=_ZONE_HOURS[fields["zone"]])) if fields["zone"] else None


def _seconds(moment: dt.datetime) -> float:
    since = (moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)) - _EPOCH
    return ((since.days * SECONDS_A_DAY + since.seconds) * 1_000_000 + since.microseconds) / 1e6


def _convert(cell: Any) -> float | None:
    if cell is pd.NaT:
        return math.nan
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, pd.Timestamp):
        return cell.as_unit("us").timestamp()
    if isinstance(cell, np.datetime64):
        return float(_seconds_of_array(np.asarray(cell)))
    if isinstance(cell, dt.datetime):
        return _seconds(cell)
    if isinstance(cell, dt.date):
        return _seconds(dt.datetime(cell.year, cell.month, cell.day))
    return None


def _convert_column(cells: pd.Series, convention: str | None) -> np.ndarray | None:
    if isinstance(cells.dtype, pd.StringDtype):
        moments = try_cast(pa.array(cells), pa.timestamp("us"))
    else:
        moments = pa.array(cells) if cells.dtype.kind == "M" else None
    # Arrow gives times in any zone to NumPy as UTC.
    return None if moments is None else _seconds_of_array(moments.to_numpy(zero_copy_only=False))


def _seconds_of_array(moments: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(moments), np.nan, moments.astype("datetime64[us]").astype(np.int64) / 1e6)


def calendar(seconds: Any) -> dict[str, Any]:
    """The month, weekday and so on, in arithmetic that serves one float and an array alike, and keeps NaN."""
    days, clock = divmod(seconds, SECONDS_A_DAY)
    # Years that start in March end on the leap day, and their pattern repeats every 146,097 days.
    day_of_era = (days + 719_468) % 146_097
    year = (day_of_era - day_of_era // 1460 + day_of_era // 36_524 - day_of_era // 146_096) // 365
    since_march = day_of_era - (365 * year + year // 4 - year // 100)
    months_since_march = (5 * since_march + 2) // 153
    return {
        "month": (months_since_march + 2) % 12 + 1,
        # February always counts 29 days, so that a date has the same number in every year.
        "day of year": (since_march + 60) % 366 + 1,
        "day": since_march - (153 * months_since_march + 2) // 5 + 1,
        "weekday": (days + 3) % 7,
        "hour": clock // 3600,
        "minute": clock // 60 % 60,
    }


def monthly_convention(cells: list[Any]) -> str | None:
    """The convention in which the dates of a monthly series, all ambiguous, are firsts of the month."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    for convention in (DAY_FIRST, MONTH_FIRST):
        moments = [seconds for text in texts if (seconds := _parse(text, convention)) is not None]
        # Up to twelve such dates could as well be the first days of one January.
        if len(moments) > 12 and all(calendar(seconds)["day"] == 1 for seconds in moments):
            return convention
    return None


DATES = Notation(
    noun="date",
    conventions=(DAY_FIRST, MONTH_FIRST),
    default=None,
    parse=_parse,
    convert=_convert,
    convert_column=_convert_column,
    could_show=re.compile(r"(?<![-/.\d])\d\d?[-/.] ?\d\d?[-/.]").search,
    advice="Write the dates as year-month-day, such as 2025-04-03.",
)
