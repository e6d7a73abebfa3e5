"""Reads one row from the blocks in which pandas keeps a frame. Its public ways take several times as long."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import ArrowStringArray


def first_row(frame: pd.DataFrame) -> dict[int, Any]:
    """Each cell by the place of its column. A block holds one column, or columns x rows."""
    cells = {}
    for block in frame._mgr.blocks:
        values = block.values
        for column, place in enumerate(block.mgr_locs):
            if type(values) is np.ndarray:
                cells[place] = values.item(column, 0)
            elif type(values) is ArrowStringArray:
                cells[place] = values.__arrow_array__()[0].as_py()
            else:
                cells[place] = values[0] if values.ndim == 1 else values[column, 0]
    return cells
