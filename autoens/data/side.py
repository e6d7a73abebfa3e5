"""The columns that steer a search without being features: weights, times and groups."""

from typing import Any

import numpy as np
import pandas as pd

from autoens.data.cells import category_key, map_cells, sample_cells
from autoens.data.clues import Clues, mostly_fits
from autoens.data.dates import DATES
from autoens.data.frames import as_series
from autoens.data.notation import Notation
from autoens.data.numbers import NUMBERS
from autoens.errors import InputError


def read_weights(values: Any) -> np.ndarray:
    """Row weights as float64."""
    weights = _read_all(NUMBERS, as_series(values, "sample_weight"), "weight")
    if negative := int((weights < 0).sum()):
        raise InputError(f"The weight is negative in {negative:,} of {len(weights):,} rows. Use 0 or more.")
    if not weights.any():
        raise InputError("Every weight is zero. At least one row needs a weight above zero.")
    return weights


def read_times(values: Any) -> np.ndarray:
    """Dates or numbers as float64 that sorts in time order."""
    cells = as_series(values, "The time column")
    return _read_all(NUMBERS if mostly_fits(NUMBERS, sample_cells(cells)) else DATES, cells, "time")


def read_groups(values: Any) -> np.ndarray:
    """Group codes from 0, in order of appearance. The rows without a group form one group."""
    keys = map_cells(as_series(values, "groups"), category_key, object)
    return pd.factorize(keys)[0].astype(np.int64)


def _read_all(notation: Notation, cells: pd.Series, what: str) -> np.ndarray:
    name = what if cells.name is None else str(cells.name)
    values = notation.read_column(cells, Clues.of(cells).settle(notation, cells), name)
    if blank := int((~np.isfinite(values)).sum()):
        raise InputError(
            f"The {what} is blank or infinite in {blank:,} of {len(values):,} rows. "
            "Fill it in, or leave those rows out."
        )
    return values.copy()
