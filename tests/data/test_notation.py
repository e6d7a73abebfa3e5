import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoens.data.dates import DATES, DAY_FIRST, MONTH_FIRST, calendar
from autoens.data.numbers import COMMA, NUMBERS, POINT
from autoens.errors import InputError

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("convention", [POINT, COMMA, None])
@pytest.mark.parametrize(
    ("text", "value"),
    {
        "1,5": 1.5,
        "1.234,50 €": 1234.5,
        "$1,234.50": 1234.5,
        "1\N{NO-BREAK SPACE}234,5": 1234.5,
        "CHF 1'234.5": 1234.5,
        "1,23,456": 123456,
        "0,125": 0.125,
        "(1,200.00)": -1200,
        "12-": -12,
        "\N{MINUS SIGN}3": -3,
        "7.3%": 0.073,
        "1,5E+03": 1500,
        "\uff13\uff0e\uff15": 3.5,
        "TRUE": 1,
        "08:30": 30600,
        "-inf": -np.inf,
    }.items(),
)
def test_an_unambiguous_number_reads_the_same_in_any_convention(text, value, convention):
    assert NUMBERS.read_cell(text, convention, "x") == value


@pytest.mark.parametrize("text", ["1,2,3", "12 kg", "1-2", "(5", "0x1F", "1_000"])
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(InputError, match=r"Column 'x' holds .* not a number"):
        NUMBERS.read_cell(text, POINT, "x")


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-25", "25/03/2024", "3/25/24", "25.03.2024", "2024/3/25", "20240325", "45376"),
        *("25-Mar-24", "March 25th, 2024", "25. März 2024", "Mon, 25 Mar 2024 00:00:00 GMT"),
        *("2024-03-25T02:00:00+02:00", "3/25/2024 12:00 AM", "24/03/2024 19:00 -0500"),
    ],
)
def test_spellings_of_one_date(text):
    assert DATES.read_cell(text, None, "x") == dt.datetime(2024, 3, 25, tzinfo=dt.UTC).timestamp()


@quick
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5), st.sampled_from([POINT, COMMA]))
def test_the_vectorised_reading_equals_the_reading_of_each_cell(numbers, convention):
    texts = [repr(number).replace(".", "," if convention == COMMA else ".") for number in numbers]
    assert [NUMBERS.read_cell(text, convention, "x") for text in texts] == numbers
    assert NUMBERS.read_column(pd.Series(texts * 100), convention, "x").tolist() == numbers * 100


@quick
@given(st.datetimes(min_value=dt.datetime(1000, 1, 1)))
def test_the_calendar_agrees_with_the_standard_library(moment):
    seconds = DATES.read_cell(f"{moment:%d/%m/%Y %H:%M}", DAY_FIRST, "x")
    assert seconds == DATES.read_cell(f"{moment:%m/%d/%Y %I:%M %p}", MONTH_FIRST, "x")
    assert calendar(seconds) == {
        "month": moment.month,
        "day of year": moment.replace(year=2000).timetuple().tm_yday,
        "day": moment.day,
        "weekday": moment.weekday(),
        "hour": moment.hour,
        "minute": moment.minute,
    }
