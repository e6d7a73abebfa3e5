import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from autoens.data.files import read_chunks, read_table
from autoens.data.schema import Schema
from autoens.data.target import Target, missing_targets
from autoens.errors import InputError

CLEAN = "city,zip,area,price\nKöln,01234,50.5,349000\nNA,75001,,1200\nKöln,75001,1200.25,80\n"
HEAD, BODY = CLEAN.split("\n", 1)
EUROPEAN = "city;zip;area;price\nKöln;01234;50,5;349.000\nNA;75001;n/a;1.200\nKöln;75001;1.200,25;80\n"
FRAME = pd.DataFrame(
    {
        "city": ["Köln", "NA", "Köln"],
        "zip": ["01234", "75001", "75001"],
        "area": [50.5, None, 1200.25],
        "price": [349000, 1200, 80],
    }
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_is_the_table(path, **options):
    frame = read_table(path, needs=["price"], **options)
    prices = frame.pop("price")
    schema = Schema.infer(frame)
    expected = [[0, 1, 50.5], [1, 0, np.nan], [0, 0, 1200.25]]
    assert schema.used == ["city", "zip", "area"]
    assert schema.columns[0].categories == ["Köln", "NA"]
    assert_array_equal(schema.encode(frame).values, expected)
    assert Target.infer(prices, "regression").encode(prices).tolist() == [349000, 1200, 80]
    chunks = list(read_chunks(path, needs=schema.used, rows=2, **options))
    assert [chunk["zip"].tolist() for chunk in chunks] == [["01234", "75001"], ["75001"]]
    assert_array_equal(np.vstack([schema.encode(chunk).values for chunk in chunks]), expected)


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", ", ").replace(", 01", ",01").replace(", 75", ",75"),
    "units": HEAD + "\n,,m²,€\n" + BODY,
    "totals": CLEAN + "Total,,1250.75,350280\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "titles": "Price\nExported 2024, by region\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on data": HEAD + "\n" + BODY.replace("\n", ",\n"),
    "header case": CLEAN.replace("price", " PRICE "),
    "european": EUROPEAN,
    "currency": CLEAN.replace("349000", '"$349,000"').replace(",,", ",?,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_text_files_as_people_save_them(saved, variant):
    assert_is_the_table(saved(VARIANTS[variant]))


def test_other_formats(saved, tmp_path):
    assert_is_the_table(saved(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    assert_is_the_table(saved(FRAME.to_json(orient="records", lines=True), "table.jsonl"))
    FRAME.set_axis([5, 1, 9]).to_parquet(tmp_path / "table.parquet")
    assert_is_the_table(tmp_path / "table.parquet")


def test_the_sheet_that_holds_the_target_is_chosen(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        FRAME[["city", "zip"]].to_excel(book, sheet_name="Places", index=False)
        FRAME.to_excel(book, sheet_name="Sales", index=False, startrow=2, startcol=1)
        book.sheets["Sales"].write(0, 0, "Sales in 2024")
    assert_is_the_table(path)
    assert read_table(path, needs=["city"], sheet="Places").shape == (3, 2)
    for need in ("city", "rent"):
        with pytest.raises(InputError, match="Places, Sales"):
            read_table(path, needs=[need])


def test_one_ambiguous_row_is_read_by_the_stored_rules(saved):
    schema = Schema.infer(read_table(saved("x;day\n1,5;25/03/2025\n2,5;27/03/2025\n")))
    (row,) = read_chunks(saved("x;day\n1,250;03/04/2025\n"))
    assert schema.encode(row).values[0, :2].tolist() == [1.25, 8]
    (row,) = read_chunks(saved("x,day\n1.25,2025-04-03\n"))
    assert schema.encode(row).values[0, :2].tolist() == [1.25, 8]


def test_an_ambiguous_file_is_refused(saved):
    with pytest.raises(InputError, match=r"'price' holds '349\.000'.*decimal comma"):
        Schema.infer(read_table(saved("rooms;price\n1;349.000\n2;420.000\n")))


def test_labels_in_a_file(saved):
    frame = read_table(saved("a,b\n1,NA\nNA,None\n0,x\n,x\n"))
    missing = missing_targets(frame["a"], None)
    assert missing.tolist() == [False, True, False, True]
    assert Target.infer(frame["a"][~missing], None).classes.tolist() == [0, 1]
    assert Target.infer(frame["b"], None).classes.tolist() == ["NA", "None", "x"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN.replace("price", "prise"), "t.csv", r"'price' is not in t\.csv\. Did you mean 'prise'"),
        (CLEAN.replace("zip", "city"), "t.csv", "Duplicate column name: 'city'"),
        (CLEAN + "Bonn,53111,1,5,900\n", "t.csv", r"Line 5 of t\.csv has 5 cells"),
        ("", "t.csv", "is empty"),
        (CLEAN, "t.xlsx", "not a readable workbook"),
        (CLEAN, "t.parquet", r"Cannot read t\.parquet"),
        (CLEAN, "t.jsonl", "Line 1"),
    ],
)
def test_unreadable_files(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content, name), needs=["price"])


@pytest.mark.parametrize(
    "last_lines",
    ["", ",,\n", "Total,7.5,3\n", "z,n/a,1\n", "z,1.5\n", "z,1.5,007\n", 'z,"1,234.5",1\n', "z,,\n"],
)
def test_a_large_file_is_read_as_a_small_one_is(monkeypatch, last_lines):
    path = Path("table.csv")
    lines = (f"name {row % 7},{row / 8 + 0.01:.2f},{row}\n" for row in range(300))
    path.write_text("".join(["Sales\nname,size,count\n", *lines, last_lines]))
    monkeypatch.setattr("autoens.data.delimited._BLOCK_BYTES", 1000)
    as_small = read_table(path)
    monkeypatch.setattr("autoens.data.files._LARGE_BYTES", 0)
    as_large = read_table(path)
    pd.testing.assert_frame_equal(as_large, as_small)
    assert as_large.attrs == as_small.attrs


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(("first_column", "rows"), [([2021, 2022, 2023], 3), (["a b", "c d", "e f"], 4)])
def test_a_closing_note_is_left_out_only_where_it_cannot_be_a_value(suffix, first_column, rows):
    table = pd.DataFrame({"key": [*first_column, "Source: county records"], "x": [1, 2, 3, None]})
    table["y"], path = table["x"] * 2, Path(f"table.{suffix}")
    (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
    assert len(read_table(path)) == rows
