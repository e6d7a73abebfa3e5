"""What predicts: one pass of preprocessing, then the members, then the blend."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from autoens.data.repeats import Memory
from autoens.data.schema import Schema
from autoens.data.table import Table
from autoens.data.target import Target
from autoens.data.views import Views
from autoens.plugin import Blend, Combiner, Learner, Model
from autoens.threads import one_blas_thread

CHUNK_ROWS = 20_000
THREADS_FROM_ROWS = 200


@dataclass(frozen=True)
class Member:
    learner: Learner
    models: list[Model]
    shares: list[float]
    """Each model's part in the member's prediction. They sum to 1."""


@dataclass(frozen=True)
class Ensemble:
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
        threads = joblib.cpu_count()
        size = min(CHUNK_ROWS, -(-len(table) // threads))
        chunks = (table.take(slice(start, start + size)) for start in range(0, len(table), size))
        with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(self._outputs, chunks)))

    def _outputs(self, table: Table) -> np.ndarray:
        views = self.views.transform(table)
        predictions = np.zeros((len(self.blend.weights), len(table), len(self.tilt)))
        for slot, member in zip(np.flatnonzero(self.blend.weights), self.members, strict=True):
            for model, share in zip(member.models, member.shares, strict=True):
                predictions[slot] += share * model.predict(views[member.learner.view]).astype(np.float64)
        blended = self.blend.predict(predictions)
        if self.memory:
            blended = self.memory.recall(table, blended)
        return blended if self.target.classes is None else blended / blended.sum(axis=1, keepdims=True)
