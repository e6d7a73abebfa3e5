"""The sizes past which a table is refused. docs/data.md states them."""

from autoens.errors import InputError

MAX_CLASSES = 1_000
MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_SPARSE_CELLS = 250_000_000


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, above the limit of {MAX_COLUMNS:,}. Select columns first."
        )


def check_cell_length(characters: int, column: str) -> None:
    if characters > MAX_CELL_CHARACTERS:
        raise InputError(
            f"Column '{column}' has a cell of {characters:,} characters, above the limit of "
            f"{MAX_CELL_CHARACTERS:,}. Shorten it, or drop the column."
        )


def check_sparse_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_SPARSE_CELLS:
        raise InputError(
            f"A sparse matrix is made dense, and {rows:,} x {columns:,} is above the limit of "
            f"{MAX_SPARSE_CELLS:,} cells. Reduce its columns first, or pass the text that it was made from."
        )
