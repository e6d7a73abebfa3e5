"""Permutation importance: how much worse the score gets when one of the user's columns is shuffled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from autoens.background import columns_of, mixed
from autoens.data.cells import sample_rows
from autoens.data.side import read_weights
from autoens.data.table import Table
from autoens.ensemble import Ensemble
from autoens.errors import InputError
from autoens.scoring import Scorer

PREDICTED_ROWS = 300_000
FEWEST_ROWS, USUAL_ROWS = 20, (400, 5_000)
MOST_SHUFFLES = 5


@dataclass(frozen=True)
class Importance:
    columns: pd.DataFrame
    """column, importance, spread: the most important first, in the metric's units."""
    rows: int
    training_rows: int
    """How many of the given rows were left out because the model trained on them."""


def permutation_importance(
    ensemble: Ensemble, scorer: Scorer, X: Any, y: Any, sample_weight: Any = None
) -> Importance:
    assert ensemble.background
    table, truth = ensemble.schema.encode(X), ensemble.target.encode(y)
    weights = np.ones(len(table)) if sample_weight is None else read_weights(sample_weight)
    if not len(table) == len(truth) == len(weights):
        raise InputError("X, y and any sample_weight must have the same number of rows.")
    trained_on = ensemble.background.trained_on(table)
    rows = np.flatnonzero(~trained_on & (weights > 0))
    if len(rows) < FEWEST_ROWS:
        raise InputError(
            f"Feature importance needs {FEWEST_ROWS} or more rows that the model did not train on. "
            f"Of the {len(table):,} given, it trained on {trained_on.sum():,}. Give held-out data."
        )
    columns = columns_of(ensemble.schema)
    rows = rows[sample_rows(len(rows), np.clip(PREDICTED_ROWS // (3 * len(columns)), *USUAL_ROWS))]
    table, truth, weights = table.take(rows), truth[rows], weights[rows]
    scorer.check(truth, weights)
    forgetful = replace(ensemble, memory=None)
    tilt = ensemble.tilt if scorer.metric.reads == "labels" else 1.0

    def error(rows: Table) -> float:
        return scorer.error(forgetful.outputs(rows) * tilt, truth, weights)

    random, intact = np.random.default_rng(0), error(table)
    count = np.clip(PREDICTED_ROWS // (len(rows) * len(columns)), 2, MOST_SHUFFLES)
    shuffles = [table.take(random.permutation(len(rows))) for _ in range(count)]
    everywhere, found = np.arange(sum(map(len, columns.values()))), []
    for name, places in columns.items():
        rises = [error(mixed(table, other, np.isin(everywhere, places))) - intact for other in shuffles]
        found.append((name, np.mean(rises), np.std(rises, ddof=1)))
    ranked = pd.DataFrame(sorted(found, key=lambda one: -one[1]), columns=["column", "importance", "spread"])
    return Importance(ranked, len(rows), int(trained_on.sum()))
