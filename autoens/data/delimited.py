"""CSV and its relatives, split into columns of text."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from autoens.data.header import ROWS_SEARCHED, checked_names, find_header
from autoens.data.limits import MAX_CELL_CHARACTERS, check_cell_length
from autoens.data.margins import NEIGHBOURS, ends_with_footer, starts_with_units
from autoens.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 1 << 20
_SNIFFED_CHARACTERS = 6_000


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(pa.input_stream(path), encoding=encoding, newline="")


def detect_encoding(path: Path) -> str:
    """The encoding, judged from the first part of the file that is more than ASCII."""
    with pa.input_stream(path) as stream:
        sample = stream.read(1 << 16)
        while sample.isascii() and (block := stream.read(1 << 16)):
            sample = block
        while not sample[-2:].isascii() and (rest_of_character := stream.read(2)):
            sample += rest_of_character
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
    # Almost any bytes are valid Windows-1252, so it comes last however natural its text looks.
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    return "utf-8-sig" if match.encoding == "utf_8" and match.bom else match.encoding


@dataclass(frozen=True)
class DelimitedFile:
    path: Path
    encoding: str
    separator: str
    lines_before_data: int
    width: int
    """The number of cells in the header row."""
    places: list[int]
    names: list[str]

    @classmethod
    def open(cls, path: Path, needs: Sequence[str]) -> DelimitedFile:
        encoding = detect_encoding(path)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        with open_text(path, encoding) as text:
            sample = text.read(_SNIFFED_CHARACTERS) + text.readline(_BLOCK_BYTES)
        if not sample.strip():
            raise InputError(f"{path.name} is empty.")
        dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=[",", ";", "\t", "|"])
        separator = (dialect and dialect.delimiter) or ","
        with open_text(path, encoding) as text:
            reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
            rows, line_numbers = zip(
                *((row, reader.line_num) for row in islice(reader, ROWS_SEARCHED)), strict=True
            )
        header = find_header(rows, needs)
        width, names = len(rows[header.row]), checked_names(header, path.name)
        return cls(path, encoding, separator, line_numbers[header.row], width, list(header.names), names)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The data rows as text, with blank cells null, and without empty rows, units and a footer."""
        return self._data_rows(self._split())

    def batches_at_once(self, decimals: Collection[str]) -> list[pa.RecordBatch]:
        """As `batches`, but on all cores, and with these columns as floats. Odd rows raise `ArrowInvalid`."""
        floats = {place for place, name in zip(self.places, self.names, strict=True) if name in decimals}
        with pa.input_stream(self.path) as stream:
            return list(self._data_rows(pyarrow.csv.read_csv(stream, *self._options(floats)).to_batches()))

    def _data_rows(self, split: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        batches = filter(len, map(self._named, split))
        if (held := next(batches, None)) is None:
            return
        held = held[starts_with_units(_rows(held[:NEIGHBOURS])) :]
        tail = held[-NEIGHBOURS:]
        for batch in batches:
            yield held
            held, tail = batch, pa.concat_batches([tail, batch[-NEIGHBOURS:]])[-NEIGHBOURS:]
        yield held[: len(held) - ends_with_footer(_rows(tail))]

    def _named(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        named = batch.select(self.places).rename_columns(self.names)
        for name, cells in zip(self.names, named.columns, strict=True):
            if cells.nbytes > MAX_CELL_CHARACTERS and is_text(cells):
                check_cell_length(pc.max(pc.utf8_length(cells)).as_py() or 0, name)
        return _without_empty_rows(named)

    def _split(self) -> Iterator[pa.RecordBatch]:
        done = 0
        try:
            with pa.input_stream(self.path) as stream:
                for batch in pyarrow.csv.open_csv(stream, *self._options()):
                    done += len(batch)
                    yield batch
        except pa.ArrowInvalid:
            # Arrow is many times quicker, but takes only rows that are exactly as long as the header.
            rows = islice(self._padded_rows(), done, None)
            while block := list(islice(rows, max(1, 500_000 // self.width))):
                yield pa.record_batch(list(zip(*block, strict=True)), schema=self._schema())

    def _schema(self, floats: Collection[int] = ()) -> pa.Schema:
        types = (pa.float64() if place in floats else pa.large_string() for place in range(self.width))
        return pa.schema((str(place), kind) for place, kind in enumerate(types))

    def _options(self, floats: Collection[int] = ()) -> tuple[Any, Any, Any]:
        schema = self._schema(floats)
        return (
            pyarrow.csv.ReadOptions(
                column_names=schema.names,
                skip_rows=self.lines_before_data,
                encoding="utf8" if self.encoding in ("utf_8", "utf-8-sig") else self.encoding,
                block_size=_BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
        )

    def _padded_rows(self) -> Iterator[list[str | None]]:
        with open_text(self.path, self.encoding) as text:
            lines = islice(text, self.lines_before_data, None)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
            for row in filter(None, reader):
                if any(cell.strip() for cell in row[self.width :]):
                    raise InputError(
                        f"Line {self.lines_before_data + reader.line_num} of {self.path.name} has {len(row)} "
                        f"cells, but the header has {self.width}. Put quotes around cells that hold "
                        f"{self.separator!r}."
                    )
                yield [cell or None for cell in row[: self.width]] + [None] * (self.width - len(row))


def is_text(cells: pa.Array | pa.ChunkedArray) -> bool:
    return cells.type == pa.large_string()


def _rows(batch: pa.RecordBatch) -> list[tuple[str | None, ...]]:
    return list(zip(*(cells.to_pylist() for cells in batch.columns), strict=True))


def _without_empty_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    # In a table of one column, a row that is written as "" is a missing value.
    if batch.num_columns == 1:
        return batch
    empty = pa.repeat(True, len(batch))
    for cells in batch.columns:
        blank = pc.fill_null(pc.utf8_is_space(cells), True) if is_text(cells) else cells.is_null()
        empty = pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return batch
    return batch.filter(pc.invert(empty))
