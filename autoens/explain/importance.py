"""Permutation importance: how much worse the score gets when one of the user's columns is shuffled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from autoens.background import columns_of, mixed
from autoens.data.cells import sample_rows
from autoens.data.problem import Sample
from autoens.data.table import Table
from autoens.ensemble import Ensemble
from autoens.errors import InputError
from autoens.evaluation import Truth
from autoens.scoring import Scorer

PREDICTED_ROWS = 300_000
FEWEST_ROWS, USUAL_ROWS = 20, (400, 5_000)
MOST_SHUFFLES = 5


@dataclass(frozen=True)
class Importance:
    columns: pd.DataFrame
    """column, importance, spread: the most important first, in the metric's units."""
    metric: str
    rows: int
    training_rows: int
    """How many of the given rows were left out because the model trained on them."""

    def caption(self, shown: int) -> str:
        words = (
            f"How much worse {self.metric} gets when a column is shuffled, on {self.rows:,} held-out rows."
        )
        if self.training_rows:
            words += f" {self.training_rows:,} rows that the model trained on were left out."
        if shown < len(self.columns):
            words += f" These are the top {shown} of {len(self.columns):,} columns."
        return words


def permutation_importance(ensemble: Ensemble, sample: Sample, metric: Any) -> Importance:
    assert ensemble.background
    scorer = Scorer.resolve(metric, ensemble.target)
    table, truth = ensemble.schema.encode(sample.X), Truth.of(sample, ensemble.target)
    truth.check_rows(len(table))
    weighted = np.ones(len(table), bool) if truth.weights is None else truth.weights > 0
    trained_on = ensemble.background.trained_on(table)
    rows = np.flatnonzero(~trained_on & weighted)
    if len(rows) < FEWEST_ROWS:
        raise InputError(
            f"Feature importance needs {FEWEST_ROWS} or more rows that the model did not train on. "
            f"Of the {len(table):,} given, it trained on {trained_on.sum():,}. Give held-out data."
        )
    columns = columns_of(ensemble.schema)
    rows = rows[sample_rows(len(rows), np.clip(PREDICTED_ROWS // (3 * len(columns)), *USUAL_ROWS))]
    table, y = table.take(rows), truth.y[rows]
    weights = None if truth.weights is None else truth.weights[rows]
    scorer.check(y, weights)
    forgetful = replace(ensemble, memory=None)
    tilt = ensemble.tilt if scorer.metric.reads == "labels" else 1.0

    def error(rows: Table) -> float:
        return scorer.error(forgetful.outputs(rows) * tilt, y, weights)

    random, intact = np.random.default_rng(0), error(table)
    count = np.clip(PREDICTED_ROWS // (len(rows) * len(columns)), 2, MOST_SHUFFLES)
    shuffles = [table.take(random.permutation(len(rows))) for _ in range(count)]
    everywhere, found = np.arange(sum(map(len, columns.values()))), []
    for name, places in columns.items():
        rises = [error(mixed(table, other, np.isin(everywhere, places))) - intact for other in shuffles]
        found.append((name, np.mean(rises), np.std(rises, ddof=1)))
    ranked = pd.DataFrame(sorted(found, key=lambda one: -one[1]), columns=["column", "importance", "spread"])
    return Importance(ranked, scorer.metric.name, len(rows), int(trained_on.sum()))
