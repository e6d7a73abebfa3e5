"""tests/data/test_files.py has more ways to save a table, for the readers alone."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
SALES = pd.DataFrame(
    {
        "city": RANDOM.choice(["Köln", "Ulm"], 60),
        "area": np.r_[np.nan, RANDOM.uniform(500, 2000, 59).round(2)],
        "rate": RANDOM.integers(1, 90, 60) / 1000,
        "sold": pd.Timestamp("2025-01-01") + pd.to_timedelta(RANDOM.integers(0, 200, 60), "D"),
    }
)
SALES["price"] = 1000 * (
    SALES["area"].fillna(900) // 10 + 40 * SALES["sold"].dt.month + RANDOM.integers(0, 90, 60)
).astype(int)
CLEAN = SALES.to_csv(index=False)


def dressed(blank, money, dates):
    """The table as a spreadsheet shows it in English."""
    return SALES.assign(
        area=SALES["area"].map("{:,.2f}".format, na_action="ignore").fillna(blank),
        rate=SALES["rate"].map("{:.1%}".format),
        sold=SALES["sold"].dt.strftime(dates),
        price=SALES["price"].map(money.format),
    )


EUROPEAN = dressed("-", "{:,}", "%d/%m/%Y").to_csv(index=False, sep=";").translate(str.maketrans(",.", ".,"))
FILES = {
    "european.csv": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "american.csv": dressed("n/a", "${:,}", "%m/%d/%Y").to_csv(index=False).encode("utf-8-sig"),
    "unicode.txt": SALES.to_csv(index=False, sep="\t", na_rep="?").encode("utf-16"),
    "pipes.csv.gz": gzip.compress(CLEAN.replace(",", "|").encode()),
    "report.csv": ("Sales in 2025\n\n" + CLEAN.replace("price", " Price ").replace("\n", ",\n\n")).encode(),
}


@pytest.fixture(scope="module")
def clean(run_command, predict_file, tmp_path_factory):
    """The model of the clean file, and its predictions."""
    folder = tmp_path_factory.mktemp("clean")
    (folder / "clean.csv").write_text(CLEAN, encoding="utf-8")
    run_command(f"fit {folder}/clean.csv --target price --output {folder}/model.autoens")
    predicted = predict_file(f"{folder}/model.autoens {folder}/clean.csv")["prediction"].astype(float)
    assert np.corrcoef(predicted, SALES["price"])[0, 1] > 0.9
    return folder / "model.autoens", predicted


@pytest.mark.parametrize("name", FILES)
def test_however_a_table_is_saved_it_gives_the_same_model(run_command, predict_file, clean, name):
    clean_model, expected = clean
    Path(name).write_bytes(FILES[name])
    run_command(f"fit {name} --target price")
    for model in ("model.autoens", clean_model):
        assert_allclose(predict_file(f"{model} {name}")["prediction"].astype(float), expected)


def test_one_ambiguous_row_is_read_by_the_rules_of_the_training_file(run_command, predict_file):
    def predict(row):
        Path("row.csv").write_text(f"city;area;rate;sold\nUlm;{row}\n")
        return float(predict_file("model.autoens row.csv")["prediction"][0])

    for name, meaning in {
        "european.csv": "1,2340;0;2025-04-03",
        "american.csv": "1234;0;2025-03-04",
    }.items():
        Path(name).write_bytes(FILES[name])
        run_command(f"fit {name} --target price --learners linear")
        assert predict("1,234;0;03/04/2025") == predict(meaning)
        assert predict("1234;0;2025-04-03") != predict("1234;0;2025-03-04") != predict("1,2340;0;2025-03-04")


def write_workbook(**sheets):
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)


def test_the_only_sheet_with_the_target_is_read(run_command, predict_file, clean):
    write_workbook(Cities=SALES[["city"]], Sales=SALES)
    run_command("fit book.xlsx --target price")
    assert_allclose(predict_file("model.autoens book.xlsx")["prediction"].astype(float), clean[1])


def test_two_sheets_with_the_target_are_listed(run_command):
    write_workbook(North=SALES[:20], South=SALES[20:])
    assert "North, South" in run_command("fit book.xlsx --target price", status=2).stderr
    assert "40 rows" in run_command("fit book.xlsx --target price --sheet South").stderr


def test_formulas_and_html_stay_text_in_a_workbook_and_in_the_report(run_command):
    formula, markup = "=1+1", "<img src=x onerror=alert(1)>"
    table = pd.DataFrame({markup: SALES["area"], "y": np.where(SALES["area"] > 1200, formula, markup)})
    table.to_csv("train.csv", index=False)
    run_command("fit train.csv --target y")
    run_command("predict model.autoens train.csv --keep y --output out.xlsx")
    written = pd.read_excel("out.xlsx", engine="calamine")
    assert set(written["y"]) == set(written["prediction"]) == {formula, markup}
    with zipfile.ZipFile("out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
    run_command("report model.autoens --output report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "onerror=alert(1)" in page
    assert markup not in page
