"""The generated tables, and the form of one comparison."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

SHAPES = [(*shape, classes) for shape in ((500, 20), (50_000, 20), (1_000, 2_000)) for classes in (2, 50)]
type Pairs = Iterator[tuple[str, Callable[[], object], Callable[[], object] | None]]
"""A name, the call to autoens, and the library's call if there is one."""


@dataclass(frozen=True)
class Generated:
    X: pd.DataFrame
    new: pd.DataFrame
    y: np.ndarray
    """For both frames, which differ by noise."""
    classes: int


def generated(rows: int, columns: int, classes: int) -> Generated:
    random = np.random.default_rng(0)
    y, centres = random.permutation(rows) % classes, np.zeros((classes, columns))
    centres[:, :10] = random.normal(0, 0.7, (classes, 10))
    X, new = (
        pd.DataFrame((centres[y] + random.normal(size=(rows, columns))).round(4)).add_prefix("x")
        for _ in range(2)
    )
    return Generated(X, new, y, classes)
