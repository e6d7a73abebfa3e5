"""Reading a table from a file. Cells whose meaning is not certain stay text, for the schema to type."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from autoens.data.cells import sample_rows
from autoens.data.clues import Clues, text_samples
from autoens.data.delimited import DelimitedFile, detect_encoding, is_text, open_text
from autoens.data.frames import column_names, find_columns, frame_of_records
from autoens.data.numbers import NUMBERS, POINT, try_cast
from autoens.data.workbook import read_workbook
from autoens.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_JSON_LINES = (".jsonl", ".ndjson", ".json")
_LARGE_BYTES = 5e6
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.int32(): pd.Int32Dtype(), pa.uint64(): pd.UInt64Dtype()}


def read_table(path: Path, *, needs: Sequence[str] = (), sheet: str | None = None) -> pd.DataFrame:
    """The whole table. `needs` are the columns that it must have, which also locate its header and sheet."""
    (frame,) = _read(Path(path), needs, sheet, None)
    return frame


def read_chunks(
    path: Path, *, needs: Sequence[str] = (), sheet: str | None = None, rows: int = 100_000
) -> Iterator[pd.DataFrame]:
    """The table in one or more frames of up to `rows` rows. A text file's cells stay exactly as written."""
    return _read(Path(path), needs, sheet, rows)


def _read(path: Path, needs: Sequence[str], sheet: str | None, rows: int | None) -> Iterator[pd.DataFrame]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"The file {path} does not exist.")
    if sheet is not None and suffix not in _WORKBOOKS:
        raise InputError(f"{path.name} is not a workbook, so it has no sheet '{sheet}'.")
    with _plain_errors(path):
        if suffix in _WORKBOOKS:
            frames = _with_clues(_slices(read_workbook(path, needs, sheet), rows), Clues(untyped=True))
        elif suffix in _PARQUET:
            frames = _with_clues(_parquet_frames(path, rows), Clues())
        elif suffix in _JSON_LINES:
            frames = _with_clues(_json_frames(path, rows), Clues())
        else:
            frames = _delimited_frames(DelimitedFile.open(path, needs), rows)
        for frame in frames:
            names = column_names(frame.columns.tolist(), path.name)
            for need, place in zip(needs, find_columns(names, needs, path.name), strict=True):
                names[place] = need
            yield frame.set_axis(names, axis=1)


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{path.name} mixes text encodings. Save it as UTF-8.") from error
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path.name}: {error}") from error


def _with_clues(frames: Iterable[pd.DataFrame], clues: Clues) -> Iterator[pd.DataFrame]:
    for frame in frames:
        clues = clues.with_evidence(text_samples(frame))
        clues.attach(frame)
        yield frame


def _slices(frame: pd.DataFrame, rows: int | None) -> list[pd.DataFrame]:
    if rows is None or frame.empty:
        return [frame]
    return [frame.iloc[start : start + rows].reset_index(drop=True) for start in range(0, len(frame), rows)]


def _tables(batches: Iterable[pa.RecordBatch], schema: pa.Schema, rows: int | None) -> Iterator[pa.Table]:
    """Batches of any size as tables of `rows` rows, and the rest. There is always at least one."""
    waiting: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        waiting.append(batch)
        count += len(batch)
        while rows is not None and count > rows:
            table = pa.Table.from_batches(waiting, schema)
            yield table[:rows]
            waiting, count = table[rows:].to_batches(), count - rows
    yield pa.Table.from_batches(waiting, schema)


def _parquet_frames(path: Path, rows: int | None) -> Iterator[pd.DataFrame]:
    with pyarrow.parquet.ParquetFile(path) as file:
        for table in _tables(file.iter_batches(), file.schema_arrow, rows):
            # A named pandas index is a column like any other, and an unnamed one is not data.
            index = [name for name in table.column_names if name.startswith("__index_level_")]
            # Without nullable types, one blank turns a column of long ids into rounded floats.
            has_blank = any(cells.null_count and cells.type in _NULLABLE_INTEGERS for cells in table.columns)
            types = _NULLABLE_INTEGERS.get if has_blank else None
            yield table.drop_columns(index).to_pandas(ignore_metadata=True, types_mapper=types)


def _json_frames(path: Path, rows: int | None) -> Iterator[pd.DataFrame]:
    encoding = detect_encoding(path)
    # A record may leave out a key, so only the whole file tells what the columns are.
    names = list({name: None for record in _json_records(path, encoding) for name in record})
    if not names:
        raise InputError(f"{path.name} is empty.")
    records = _json_records(path, encoding)
    while chunk := list(islice(records, rows)):
        yield frame_of_records(chunk).reindex(columns=names)


def _json_records(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"Line {number} of {path.name} is not a JSON object. Write one object a line."
                )
            yield record


def _delimited_frames(file: DelimitedFile, rows: int | None) -> Iterator[pd.DataFrame]:
    clues = Clues(untyped=True, semicolons=file.separator == ";")
    schema = pa.schema((name, pa.large_string()) for name in file.names)
    quickly = rows is None and file.path.stat().st_size > _LARGE_BYTES and _read_large(file, schema)
    for table, samples in [quickly] if quickly else map(_sampled, _tables(file.batches(), schema, rows)):
        clues = clues.with_evidence(samples)
        if rows is None:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                table = pa.table(list(pool.map(_certain_numbers, table.columns, samples)), names=file.names)
        frame = table.to_pandas()
        clues.attach(frame)
        yield frame


def _read_large(file: DelimitedFile, schema: pa.Schema) -> tuple[pa.Table, list[list[str]]] | None:
    """Parses the columns that begin with plain decimals as it reads. None if the file is not that regular."""
    head, head_samples = _sampled(pa.Table.from_batches(islice(file.batches(), 1), schema))
    decimals = {
        name: sample
        for name, sample in zip(file.names, head_samples, strict=True)
        if _certain_numbers(head[name], sample).type == pa.float64()
    }
    try:
        table = pa.Table.from_batches(file.batches_at_once(decimals))
    except ValueError:
        return None
    return table, [decimals.get(name) or _sample(table[name]) for name in file.names]


def _sampled(table: pa.Table) -> tuple[pa.Table, list[list[str]]]:
    return table, [_sample(cells) for cells in table.columns]


def _sample(cells: pa.ChunkedArray) -> list[str]:
    filled = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
    # Runs of rows cost nothing to slice, whereas `take` first joins all the chunks.
    starts = sample_rows(-(-len(filled) // 25), 8) * 25
    return [cell for start in starts for cell in filled.slice(start, 25).to_pylist() if cell is not None]


def _certain_numbers(cells: pa.ChunkedArray, sample: list[str]) -> pa.ChunkedArray:
    """A column of text as numbers if no other reading is possible, which saves memory and later work."""
    if not is_text(cells):
        return cells
    if NUMBERS.shown(sample) == {POINT}:
        numbers = try_cast(cells, pa.float64())
        return cells if numbers is None else numbers
    integers = try_cast(cells, pa.int64())
    if integers is None:
        return cells
    lengths = pc.binary_length(cells)
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1))
    return cells if pc.any(padded).as_py() or (pc.max(lengths).as_py() or 0) > 15 else integers
