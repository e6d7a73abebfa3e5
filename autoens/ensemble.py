"""What predicts: one pass of preprocessing, then the members, then the blend."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd

from autoens.background import Background
from autoens.data.repeats import Memory, row_hashes
from autoens.data.schema import Schema
from autoens.data.table import Table
from autoens.data.target import Target
from autoens.data.views import Views
from autoens.errors import InputError
from autoens.intervals import Intervals
from autoens.plugin import Blend, Combiner, Learner, Model
from autoens.threads import one_blas_thread

CHUNK_ROWS = 20_000
THREADS_FROM_ROWS = 200

# Counting reads the container's limits from files.
_usable_cores = cache(joblib.cpu_count)


@dataclass(frozen=True)
class Member:
    learner: Learner
    models: list[Model]
    shares: list[float]
    """Each model's part in the member's prediction. They sum to 1."""

    def predict_each(self, views: dict[str, Any]) -> np.ndarray:
        """Models x rows x outputs."""
        X = views[self.learner.view]
        return np.array([model.predict(X) for model in self.models], np.float64)

    def predict(self, views: dict[str, Any]) -> np.ndarray:
        if len(self.models) == 1:
            return self.models[0].predict(views[self.learner.view])
        return np.einsum("m,mro->ro", self.shares, self.predict_each(views))


@dataclass(frozen=True)
class Ensemble:
    """Predicting changes nothing in it, so threads can share one."""

    schema: Schema
    target: Target
    views: Views
    members: list[Member]
    """One for each weight of the blend that is not 0."""
    combiner: Combiner
    blend: Blend
    tilt: np.ndarray
    """Factors on the class probabilities, before the likeliest class is taken."""
    memory: Memory | None = None
    intervals: Intervals | None = None
    background: Background | None = None

    def predict(self, X: Any) -> np.ndarray:
        """Labels or values."""
        return self.decide(self.outputs(self.schema.encode(X)))

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        if self.target.classes is None:
            return outputs[:, 0]
        return self.target.decode((outputs * self.tilt).argmax(axis=1))

    def outputs(self, table: Table) -> np.ndarray:
        """Rows x outputs: the probability of each class, or one column of values."""
        if len(table) < THREADS_FROM_ROWS:
            return self._outputs(table) if len(table) else np.empty((0, len(self.tilt)))
        # The members' libraries release the interpreter lock, so threads share the rows out.
        threads = _usable_cores()
        size = min(CHUNK_ROWS, -(-len(table) // threads))
        chunks = (table.take(slice(start, start + size)) for start in range(0, len(table), size))
        with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(self._outputs, chunks)))

    def interval(self, table: Table, outputs: np.ndarray, coverage: float) -> np.ndarray:
        """Rows x (lower, upper), around the table's `outputs`."""
        if self.intervals is None:
            raise InputError(f"Intervals are for regression, and this model's target is {self.target.task}.")
        remembered = self.memory.find(row_hashes(table))[1] if self.memory else np.zeros(len(table), bool)
        return self.intervals.around(outputs[:, 0], remembered, coverage)

    def frame(self, table: Table, outputs: np.ndarray, coverage: float | None = None) -> pd.DataFrame:
        """prediction, then proba_<label> for each class, or lower and upper if a coverage is given."""
        columns = {"prediction": self.decide(outputs)}
        if coverage is not None:
            columns["lower"], columns["upper"] = self.interval(table, outputs, coverage).T
        if self.target.classes is not None:
            columns |= {f"proba_{label}": outputs[:, at] for at, label in enumerate(self.target.classes)}
        return pd.DataFrame(columns)

    @property
    def threshold(self) -> float:
        """With two classes, the probability of the positive one above which it is chosen."""
        return float(self.tilt[1 - self.target.positive] / self.tilt.sum())

    @cached_property
    def slots(self) -> list[int]:
        """Each member's place among the blend's weights."""
        return np.flatnonzero(self.blend.weights).tolist()

    def _outputs(self, table: Table) -> np.ndarray:
        views = self.views.transform(table)
        predictions = np.zeros((len(self.blend.weights), len(table), len(self.tilt)))
        for slot, member in zip(self.slots, self.members, strict=True):
            predictions[slot] = member.predict(views)
        blended = self.blend.predict(predictions)
        if self.memory:
            blended = self.memory.recall(table, blended)
        return blended if self.target.classes is None else blended / blended.sum(axis=1, keepdims=True)
