"""Asks a booster for raw scores.

`Booster.predict` takes longer to set up than to pass one row through hundreds of trees. LightGBM's C API has
calls that set up once, which its Python package does not wrap.
"""

import ctypes
import weakref
from typing import Any

import numpy as np

RAW_SCORE = FLOAT64 = 1
"""As c_api.h numbers them."""


class Trees:
    """A booster holds the range of rounds that it was last asked for, so threads must ask for the same."""

    def __init__(self, booster: Any) -> None:
        self._booster, self._asked = booster, (0, 0, 0)
        self._row_scorer: RowScorer | None = None
        self.rounds: int = booster.current_iteration()
        self.per_round: int = booster.num_model_per_iteration()

    @classmethod
    def from_text(cls, text: bytes) -> Trees:
        import lightgbm

        return cls(lightgbm.Booster(model_str=text.decode()))

    def scores(self, features: np.ndarray, first: int, count: int) -> np.ndarray:
        """Rows x trees in a round: the sums over `count` rounds, from the `first`."""
        rows, columns = features.shape
        if (asked := (first, count, columns)) != self._asked:
            self._asked, self._row_scorer = asked, None
        if rows == 1:
            scorer = self._row_scorer = self._row_scorer or RowScorer(self._booster, *asked)
            return scorer.scores(features)
        return self._booster.predict(features, first, count, raw_score=True, num_threads=1).reshape(rows, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return Trees, (self._booster,)


class RowScorer:
    """LightGBM checks the number of columns here, and locks each call, so threads can share one."""

    def __init__(self, booster: Any, first: int, count: int, columns: int) -> None:
        from lightgbm.basic import _LIB, _safe_call

        self._booster, self._handle = booster, ctypes.c_void_p()  # The handle points into the booster.
        settings = (RAW_SCORE, int(first), int(count), FLOAT64, columns, b"num_threads=1")
        prepare = _LIB.LGBM_BoosterPredictForMatSingleRowFastInit
        _safe_call(prepare(booster._handle, *settings, ctypes.byref(self._handle)))
        weakref.finalize(self, _LIB.LGBM_FastConfigFree, self._handle).atexit = False
        self._predict, self._check = _LIB.LGBM_BoosterPredictForMatSingleRowFast, _safe_call
        self._new_scores = ctypes.c_double * booster.num_model_per_iteration()

    def scores(self, row: np.ndarray) -> np.ndarray:
        cells, length, scores = row.astype(np.float64).tobytes(), ctypes.c_int64(), self._new_scores()
        self._check(self._predict(self._handle, cells, ctypes.byref(length), scores))
        return np.frombuffer(scores)[None]
