"""Writing results, chunk by chunk, as CSV, Parquet or a workbook."""

import datetime as dt
import gzip
import io
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import xlsxwriter

from autoens.atomic import check_writable, replacing
from autoens.data.cells import cell_text
from autoens.data.frames import column_names
from autoens.errors import InputError

type Writer = Callable[[Iterator[pd.DataFrame], Path], None]

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def check_output(path: Path | None) -> None:
    """Refuse a path that `write_chunks` would refuse, before any work is done."""
    if path is not None:
        _writer_for(path)
        check_writable(path)


def write_chunks(chunks: Iterable[pd.DataFrame], path: Path | None) -> None:
    """Write frames with the same columns as one table: in the format that `path` ends in, or to stdout."""
    check_output(path)
    rest = iter(chunks)
    first = next(rest, pd.DataFrame())
    column_names(first.columns, "the output")
    if path is None:
        _write_text(chain([first], rest), sys.stdout, ",")
        return
    with replacing(path) as temporary:
        _writer_for(path)(chain([first], rest), temporary)


def _writer_for(path: Path) -> Writer:
    writers: dict[str, Writer] = {
        ".csv": partial(_write_delimited, separator=",", opener=open),
        ".tsv": partial(_write_delimited, separator="\t", opener=open),
        ".csv.gz": partial(_write_delimited, separator=",", opener=gzip.open),
        ".parquet": _write_parquet,
        ".xlsx": _write_workbook,
    }
    for ending, writer in writers.items():
        if path.name.lower().endswith(ending):
            return writer
    raise InputError(f"Cannot tell which format to write {path.name} in. End it in {', '.join(writers)}.")


def _write_delimited(chunks: Iterator[pd.DataFrame], path: Path, separator: str, opener: Any) -> None:
    with opener(path, "wt", encoding="utf-8", newline="") as stream:
        _write_text(chunks, stream, separator)


def _write_text(chunks: Iterator[pd.DataFrame], stream: IO[str], separator: str) -> None:
    for number, chunk in enumerate(chunks):
        chunk.to_csv(stream, sep=separator, index=False, header=number == 0, lineterminator="\n")


def _write_parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    first = _arrow_table(next(chunks))
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for chunk in chunks:
            try:
                writer.write_table(_arrow_table(chunk).cast(first.schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(f"A column changes its type ({error}). Write CSV instead.") from error


def _arrow_table(chunk: pd.DataFrame) -> pa.Table:
    return pa.table({str(name): _arrow_column(cells) for name, cells in chunk.items()})


def _arrow_column(cells: pd.Series) -> pa.Array:
    try:
        column = pa.array(cells)
    except pa.ArrowInvalid, pa.ArrowTypeError, OverflowError:  # Mixed types, as a workbook allows.
        return pa.array([cell_text(cell) or None for cell in cells], pa.large_string())
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    # Text can hold whatever later chunks bring to a column that is blank so far.
    return column.cast(pa.large_string()) if pa.types.is_null(column.type) else column


def _write_workbook(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    first = next(chunks)
    rows = (row for chunk in chain([first], chunks) for row in chunk.to_numpy(object).tolist())
    # The library leaves its archive open when a write fails, so it writes to memory.
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = [book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")]
        for row, cells in enumerate(chain([list(map(str, first.columns))], rows)):
            if row >= _SHEET_ROWS or len(cells) > _SHEET_COLUMNS:
                raise InputError(
                    f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. Write CSV instead."
                )
            for column, cell in enumerate(cells):
                _write_cell(sheet, row, column, cell, formats)
    path.write_bytes(packed.getvalue())


def _write_cell(sheet: Any, row: int, column: int, cell: Any, date_formats: list[Any]) -> None:
    if pd.isna(cell) is True:
        return
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    # A spreadsheet keeps 15 digits, so a longer id goes in as text.
    elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 10**15):
        sheet.write_number(row, column, cell)
    elif isinstance(cell, dt.date) and cell.year >= 1900:
        has_time = isinstance(cell, dt.datetime) and cell.time() != dt.time()
        sheet.write_datetime(row, column, cell, date_formats[has_time])
    else:
        _write_string(sheet, row, column, str(cell))


def _write_string(sheet: Any, row: int, column: int, text: str) -> None:
    """Write text as text, whether it looks like a formula, a link or markup."""
    if len(text) > _SHEET_CELL_CHARACTERS:
        raise InputError(
            f"A workbook's cell holds {_SHEET_CELL_CHARACTERS:,} characters. Write CSV or Parquet."
        )
    if text.startswith("<r>"):
        # The library takes such a string for its own markup, unless it comes in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
