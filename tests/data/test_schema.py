import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from autoens.data.schema import Schema
from autoens.errors import InputError

ROWS = range(40)
TABLE = pd.DataFrame(
    {
        "size (m²)": [1.5, 2.5, np.nan, 4.0],
        "城市": ["b", "a", "b", None],
        "rooms": [3, 1, 2, 3],
        "new": [True, False, True, True],
        "sold": pd.to_datetime(["2024-01-01", "2024-01-03", None, "2024-01-05"]),
    }
)
SCHEMA = Schema.infer(TABLE)
VALUES = SCHEMA.encode(TABLE).values


def encode(cells, later=None, role=None):
    schema = Schema.infer({"x": cells}, {"x": role} if role else None)
    return schema.encode({"x": cells if later is None else later}).values[:, 0]


def test_features_and_their_names():
    dates = ["sold (trend)", "sold (day of year)", "sold (day)", "sold (weekday)"]
    assert SCHEMA.feature_names == ["size (m²)", "城市", "rooms", "new", *dates]
    assert SCHEMA.sources[4:] == ["sold"] * 4
    assert_array_equal(VALUES[:2], [[1.5, 0, 3, 1, -2, 1, 1, 0], [2.5, 1, 1, 0, 0, 3, 3, 2]])
    assert SCHEMA.encode(TABLE).levels == (0, 2, 0, 0, 0, 0, 0, 0)


@pytest.mark.parametrize(
    "data",
    [
        TABLE.convert_dtypes(),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.astype(object),
        TABLE.astype({"城市": "category"}),
        TABLE.set_axis([7, 7, 0, 3]),
        TABLE.set_axis([4, 3, 2, 1, 0], axis=1),
        TABLE.set_axis(TABLE.columns.astype(object), axis=1),
        TABLE.set_axis(pd.MultiIndex.from_product([["house"], TABLE.columns]), axis=1),
        pl.from_pandas(TABLE),
        TABLE.to_dict("records"),
        TABLE.to_numpy(),
        TABLE.to_numpy().tolist(),
    ],
)
def test_every_kind_of_table_gives_the_same_values(data):
    schema = Schema.infer(data)
    assert_array_equal(schema.encode(data).values, VALUES)
    assert_array_equal(schema.encode(data[2:3]).values, VALUES[2:3])


def test_sparse_matrices_are_made_dense_within_a_limit():
    matrix = scipy.sparse.csr_array(np.eye(3))
    assert_array_equal(Schema.infer(matrix).encode(matrix).values, np.eye(3))
    with pytest.raises(InputError, match="above the limit"):
        Schema.infer(scipy.sparse.csr_array((100_000, 50_000)))


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=6))
def test_a_row_is_the_same_alone_in_any_batch_and_after_saving(rows):
    loaded = Schema.from_json(json.loads(json.dumps(SCHEMA.to_json(), allow_nan=False)))
    assert_array_equal(loaded.encode(TABLE.iloc[rows]).values, VALUES[rows])
    assert_array_equal(loaded.encode(TABLE.iloc[rows[0]].to_dict()).values, VALUES[rows[:1]])


STORED_AS = [
    *(TABLE["size (m²)"].astype(dtype) for dtype in ("float32", "Float64", "double[pyarrow]", "Sparse")),
    *(TABLE["城市"].astype(dtype) for dtype in ("str", "string", "string[python]", "category", object)),
    *(TABLE["rooms"].astype(dtype) for dtype in ("uint8", "Int64", "category", "str", "m8[s]")),
    TABLE["new"],
    TABLE["sold"],
    TABLE["sold"].dt.tz_localize("Asia/Tokyo"),
    TABLE["sold"].dt.to_period("D"),
    TABLE["sold"].astype("timestamp[us][pyarrow]"),
]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(STORED_AS), max_size=8), st.booleans(), st.integers(0, 3))
def test_one_row_is_read_as_its_table_is_however_pandas_stores_it(columns, joined, row):
    frame = pd.concat([TABLE["rooms"], *columns], axis=1, ignore_index=True).add_prefix("c")
    frame = frame.copy() if joined else frame  # A copy puts the columns of one type in one block.
    schema = Schema.infer(frame)
    expected = schema.encode(frame).values[[row]]
    for one in (frame.iloc[[row]], frame[row : row + 1], frame.iloc[[row], ::-1]):
        assert_array_equal(schema.encode(one).values, expected)


def test_columns_are_matched_by_name_and_the_frame_is_unchanged():
    other = TABLE.iloc[:, ::-1].assign(extra=1).rename(columns={"rooms": " Rooms"})
    before = other.copy()
    assert Schema.infer(other).used[0] == "sold"
    assert_array_equal(SCHEMA.encode(other).values, VALUES)
    pd.testing.assert_frame_equal(other, before)
    with pytest.raises(InputError, match=r"'rooms' is not in the data\. Did you mean 'room'"):
        SCHEMA.encode(TABLE.rename(columns={"rooms": "room"}))
    with pytest.raises(InputError, match="X has 1 features, but autoens is expecting 5 features"):
        SCHEMA.encode(np.ones((2, 1)))


def test_unseen_categories_and_empty_columns_are_missing():
    assert np.isnan(SCHEMA.encode(TABLE.assign(**{"城市": "z"})).values[:, 1]).all()
    assert np.isnan(SCHEMA.encode(pd.DataFrame(np.nan, range(2), TABLE.columns)).values).all()


def test_spellings_of_an_integer_agree():
    assert_array_equal(encode([3, 3, 4], [3, 3.0, "3", "3.0", None], "category"), [0, 0, 0, 0, np.nan])
    assert_array_equal(encode([3, 3, 4], [3, 3.0, "3", None]), [3, 3, 3, np.nan])
    assert_array_equal(encode(["01234", "75001", "75001"], [1234, 75001]), [1, 0])


def test_huge_values_are_clipped_and_tiny_spreads_survive():
    assert_array_equal(encode([np.inf, -1e300, 0.5, 2.0]), np.float32([1e30, -1e30, 0.5, 2]))
    assert_array_equal(encode([1e12, 1e12 + 1, 1e12 + 2]), [-1, 0, 1])


def test_the_convention_is_stored_and_yields_only_to_evidence():
    assert encode(["1,5", "2,5"], "1,234") == np.float32(1.234)
    assert encode(["1.5", "2.5"], "1,234") == 1234
    assert_array_equal(encode(["1.5", "2.5"], ["1,250", "3,5"]), [1.25, 3.5])
    assert encode(["25/03/2025", "27/03/2025"], "03/04/2025") == 8
    assert encode(["03/25/2025", "03/27/2025"], "03/04/2025") == -22
    with pytest.raises(InputError, match=r"'03/04/2025'.*day first"):
        encode(["2025-03-25", "2025-03-27"], "03/04/2025")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(-100_000, 100_000), st.integers(-1_000, 1_000), st.sampled_from([None, "Asia/Tokyo"]))
def test_a_moment_near_midnight_is_the_same_alone_as_in_a_column(day, nanoseconds, zone):
    moment = pd.Timestamp(day * 86_400 * 10**9 + nanoseconds, tz=zone)
    rows = TABLE.assign(sold=moment)
    assert_array_equal(SCHEMA.encode(rows[:1]).values, SCHEMA.encode(rows).values[:1])


def test_mixed_time_zones_and_year_9999():
    trend = encode(["2024-01-01T12:00Z", "2024-01-01T14:00+02:00", "2024-01-02", "9999-12-31"])
    assert trend[0] == trend[1] == trend[2] - 0.5
    assert trend[3] > 2_900_000


def test_marks_and_stray_words_leave_a_column_numeric():
    assert_array_equal(encode(["1", "n/a", "-", "?", "2"]), [1, np.nan, np.nan, np.nan, 2])
    assert_array_equal(encode([*map("{}.5".format, ROWS), "error"], ["3.5", "broken"]), [3.5, np.nan])
    with pytest.raises(InputError, match="Column 'x' holds 'broken', which is not a number"):
        encode([1, 2], "broken")


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("passenger", list(ROWS), "id"),
        ("orderID", [row * 37 % 101 for row in ROWS], "id"),
        ("reference", [f"A-{row}" for row in ROWS], "id"),
        ("day", list(ROWS), "number"),
        ("price", [1000 + row**2 for row in ROWS], "number"),
        ("depth", [row / 3 for row in ROWS], "number"),
        ("fee", [f"${row}.20" for row in ROWS], "number"),
        ("flag", [1, None] * 20, "number"),
        ("code", [str(100 + row % 7) for row in ROWS], "category"),
        ("postcode", ["01234", "75001"] * 20, "category"),
        ("children", ["1", "2", "3", "4+"] * 10, "category"),
        ("grade", pd.Categorical([1, 2] * 20), "category"),
        ("month", [f"01/{row % 12 + 1:02}/{2020 + row // 12}" for row in ROWS], "date"),
        ("car", [f"ford model {row}" for row in ROWS], "text"),
        ("country", ["NA"] * 40, "constant"),
        ("blank", [None] * 40, "constant"),
    ],
)
def test_roles(name, cells, role):
    schema = Schema.infer(pd.DataFrame({name: cells, "other": [0.5, 1.5] * 20}))
    assert schema.columns[0].role == role
    assert (name in schema.used) == (role not in ("id", "constant"))


def test_roles_can_be_stated():
    schema = Schema.infer(TABLE, {"rooms": "category", "城市": "text", "sold": "id"})
    table = schema.encode(TABLE.drop(columns="sold"))
    assert table.levels == (0, 3, 0)
    assert table.texts.tolist() == [["b"], ["a"], ["b"], [""]]
    with pytest.raises(InputError, match="Did you mean 'category'"):
        Schema.infer(TABLE, {"rooms": "categorical"})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE[:0], "no rows"),
        (np.ones((5, 2)), "No usable column"),
        (np.empty((12, 0)), r"0 feature\(s\) \(shape=\(12, 0\)\) while a minimum of 1 is required."),
        (np.arange(5), "Reshape your data"),
        (np.eye(3) * 1j, "Complex data not supported"),
        ([[1, 2], [3]], "different lengths"),
        (TABLE.set_axis(list("aabcd"), axis=1), "Duplicate column name: 'a'"),
        (np.zeros((2, 100_001)), "100,001 columns"),
        ({"x": ["a" * 1_000_001, "b"]}, "1,000,001 characters"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        Schema.infer(data)


@pytest.mark.parametrize("slip", ["NORD", "Nord.", "\uff2e\uff4f\uff52\uff44"])
def test_a_rare_spelling_of_a_category_counts_as_it_at_fit_and_later(slip):
    clean = pd.DataFrame({"district": ["Nord"] * 20 + ["a", "A"] * 10})
    typed = clean.assign(district=[slip, *clean["district"][1:]])
    for training in (clean, typed):
        assert Schema.infer(training).encode(typed).values[:, 0].tolist() == [0] * 20 + [2, 1] * 10
