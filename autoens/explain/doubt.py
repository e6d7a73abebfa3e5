"""How unsure the model is of each row: where a person's label would teach it most."""

import numbers

import numpy as np
import pandas as pd

from autoens.data.table import Table
from autoens.ensemble import CHUNK_ROWS, Ensemble
from autoens.errors import InputError


def least_confident(
    ensemble: Ensemble, table: Table, count: int, coverage: float | None = None
) -> pd.DataFrame:
    """row, the predictions and doubt, for the rows with the most doubt. Ties keep their order."""
    if not (isinstance(count, numbers.Integral) and count > 0):
        raise InputError(f"The number of rows to list must be a whole number above 0, not {count!r}.")
    outputs = ensemble.outputs(table)
    frame = ensemble.frame(table, outputs, coverage).assign(doubt=_doubt(ensemble, table, outputs))
    return frame.sort_values("doubt", ascending=False, kind="stable").head(count).reset_index(names="row")


def _doubt(ensemble: Ensemble, table: Table, outputs: np.ndarray) -> np.ndarray:
    """For classes, 1 less the lead of the chosen one. For values, the spread of the models' predictions."""
    if ensemble.target.classes is not None:
        tilted = outputs * ensemble.tilt
        second, first = np.sort(tilted, axis=1)[:, -2:].T
        return 1 - (first - second) / tilted.sum(axis=1)
    if sum(len(member.models) for member in ensemble.members) == 1:
        # One model cannot disagree with itself, so the size of its usual error stands in.
        return np.ptp(ensemble.interval(table, outputs, 0.5), axis=1) / 2
    chunks = (table.take(slice(start, start + CHUNK_ROWS)) for start in range(0, len(table), CHUNK_ROWS))
    return np.concatenate([np.empty(0), *(_spread(ensemble, chunk) for chunk in chunks)])


def _spread(ensemble: Ensemble, table: Table) -> np.ndarray:
    views = ensemble.views.transform(table)
    predictions = np.concatenate([member.predict_each(views)[..., 0] for member in ensemble.members])
    weights = [
        abs(ensemble.blend.weights[slot]) * share
        for slot, member in zip(ensemble.slots, ensemble.members, strict=True)
        for share in member.shares
    ]
    centre = np.average(predictions, axis=0, weights=weights)
    return np.sqrt(np.average(np.square(predictions - centre), axis=0, weights=weights))
