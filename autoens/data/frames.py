"""Every kind of table that Python code passes, as a pandas frame, and its columns found by name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from autoens.data.limits import check_sparse_size, check_width
from autoens.errors import InputError, suggestion

_UNNAMED = "autoens_unnamed"


def as_frame(data: Any) -> pd.DataFrame:
    """A frame that may share memory with `data`. Columns that have no names become x0, x1 and so on."""
    table = as_frame_or_array(data)
    if isinstance(table, pd.DataFrame):
        return table
    names = [f"x{place}" for place in range(table.shape[1])]
    frame = pd.DataFrame(table, columns=names, copy=False).infer_objects()
    frame.attrs[_UNNAMED] = True
    return frame


def as_frame_or_array(data: Any) -> pd.DataFrame | np.ndarray:
    """A frame for data with column names, and a 2-D array for data without."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):  # Polars and Arrow
        return as_frame_or_array(data.to_pandas())
    if hasattr(data, "toarray"):  # SciPy sparse
        check_sparse_size(data.shape[0], data.shape[-1])
        return _as_array(data.toarray())
    if isinstance(data, Mapping):
        return frame_of_records([data]) if is_record(data) else _frame_of_columns(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        return frame_of_records(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data)
    return _as_array(data)


def is_record(data: Mapping[Any, Any]) -> bool:
    """Whether a mapping is one row, and not a table of columns."""
    columns = (list, tuple, range, np.ndarray, pd.Series)
    return not data or not all(isinstance(value, columns) for value in data.values())


def frame_of_records(records: Sequence[Mapping[Any, Any]]) -> pd.DataFrame:
    # Starting from objects keeps long integers exact in a column that also has a blank.
    return pd.DataFrame([dict(record) for record in records], dtype=object).infer_objects()


def has_names(frame: pd.DataFrame) -> bool:
    return not frame.attrs.get(_UNNAMED, False)


def as_series(values: Any, what: str) -> pd.Series:
    """One value for each row, from a series, a list, an array or a table of one column."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if not isinstance(values, pd.Series | pd.DataFrame):
        values = _to_numpy(values)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values.iloc[:, 0] if isinstance(values, pd.DataFrame) else values[:, 0]
    if values.ndim != 1:
        raise InputError(f"{what} should be a 1d array, with one value a row, but has shape {values.shape}.")
    refuse_complex([values.dtype])
    return pd.Series(values).infer_objects() if isinstance(values, np.ndarray) else values.infer_objects()


def refuse_complex(dtypes: Iterable[Any]) -> None:
    if any(dtype.kind == "c" for dtype in dtypes):
        raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")


def column_names(labels: Iterable[Any], where: str = "the data") -> list[str]:
    """Column labels as distinct strings."""
    names = [str(label) for label in labels]
    check_width(len(names))
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"Duplicate column name: '{name}' appears {count} times in {where}. Rename one.")
    return names


def name_key(name: str) -> str:
    """A column name without the differences of case and spacing that nobody intends."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def find_columns(names: Sequence[str], needs: Sequence[str], where: str = "the data") -> list[int]:
    """The place of each needed column: the one of that very name, or else the only one much like it."""
    places = {name: place for place, name in enumerate(names)}
    if absent := [need for need in needs if need not in places]:
        needed = set(needs)
        spare = [name for name in names if name not in needed]
        alike: dict[str, list[str]] = {}
        for name in spare:
            alike.setdefault(name_key(name), []).append(name)
        for need in absent:
            if len(matches := alike.pop(name_key(need), [])) == 1:
                places[need] = places[matches[0]]
        if missing := [need for need in absent if need not in places]:
            raise InputError(_missing_columns_message(missing, spare or names, where))
    return [places[need] for need in needs]


def _missing_columns_message(missing: list[str], choices: Sequence[str], where: str) -> str:
    message = f"Column '{missing[0]}' is not in {where}. {suggestion(missing[0], choices)}"
    if others := missing[1:]:
        message += f" Also missing: {', '.join(others[:10])}{', ...' if len(others) > 10 else ''}."
    return message


def _frame_of_columns(columns: Mapping[Any, Any]) -> pd.DataFrame:
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("The columns have different lengths.")
    return pd.DataFrame({name: pd.Series(values).array for name, values in columns.items()})


def _to_numpy(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return np.array(data.tolist(), dtype=object)
    # Left to itself, NumPy turns the numbers in a mixed list into strings.
    return np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)


def _as_array(data: Any) -> np.ndarray:
    array = _to_numpy(data)
    if array.ndim == 0:
        raise InputError(f"Expected a table, such as a data frame or a 2D array, not {type(data).__name__}.")
    if array.ndim == 1 and len(array) and isinstance(array[0], list | tuple | np.ndarray):
        raise InputError("The rows have different lengths.")
    if array.ndim != 2:
        raise InputError(
            f"Expected a 2D array, got a {array.ndim}D array instead. Reshape your data with "
            "array.reshape(-1, 1) if it has a single feature, or array.reshape(1, -1) if it is a single row."
        )
    refuse_complex([array.dtype])
    check_width(array.shape[1])
    return array
