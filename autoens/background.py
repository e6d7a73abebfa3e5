"""What explanations need to know of the training table, without keeping its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from autoens.data.frames import column_names, find_columns, has_names
from autoens.data.repeats import row_hashes
from autoens.data.schema import Schema
from autoens.data.table import Table
from autoens.plugin import State

TYPICAL_ROWS, SAMPLED_ROWS = 16, 256
COPIES_IN_A_COARSE_TABLE = 10


@dataclass(frozen=True)
class Background:
    typical: np.ndarray
    """Made-up rows: evenly spaced quantiles of each column, shuffled apart from the other columns."""
    checksums: np.ndarray
    """32 bits for each training row."""

    @classmethod
    def fit(cls, schema: Schema, table: Table, hashes: np.ndarray, weights: np.ndarray | None) -> Background:
        random = np.random.default_rng(0)
        shares = None if weights is None else weights / weights.sum()
        sample = table.values[random.choice(len(table), SAMPLED_ROWS, p=shares)]
        # The features of one date stay together.
        _, firsts, columns = np.unique(schema.sources, return_index=True, return_inverse=True)
        step = SAMPLED_ROWS // TYPICAL_ROWS
        quantiles = np.argsort(sample[:, firsts], axis=0)[step // 2 :: step]
        donors = random.permuted(quantiles, axis=0)[:, columns]
        return cls(np.take_along_axis(sample, donors, axis=0), _checksums(hashes))

    def trained_on(self, table: Table) -> np.ndarray:
        """Which rows were in the training table. In one with few distinct rows, a match shows nothing."""
        distinct = np.unique(self.checksums)
        if len(self.checksums) > COPIES_IN_A_COARSE_TABLE * len(distinct):
            return np.zeros(len(table), bool)
        return np.isin(_checksums(row_hashes(table)), distinct)

    def save(self) -> State:
        return dict(vars(self))


def columns_of(schema: Schema) -> dict[str, np.ndarray]:
    """For each of the user's columns that is used, its places among the features and then the texts."""
    sources = np.array([*schema.sources, *schema.text_columns], dtype=object)
    return {name: np.flatnonzero(sources == name) for name in schema.used}


def used_columns(schema: Schema, frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that the schema uses, under its names, from a frame that it can encode."""
    by_name = schema.named and has_names(frame)
    names = column_names(frame.columns) if by_name else [column.name for column in schema.columns]
    return frame.iloc[:, find_columns(names, schema.used)].set_axis(schema.used, axis=1)


def mixed(table: Table, other: Table, from_other: np.ndarray) -> Table:
    """`table`, with the cells of `other` where the mask, which covers features and then texts, is true."""
    in_values, in_texts = np.split(from_other, [table.values.shape[1]], axis=-1)
    return Table(
        np.where(in_values, other.values, table.values),
        table.levels,
        np.where(in_texts, other.texts, table.texts),
    )


def _checksums(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(32)).astype(np.uint32)
