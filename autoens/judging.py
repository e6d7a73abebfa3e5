"""Scores rival out-of-fold predictions, and says how sure the gaps between them are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from autoens.data.problem import Problem
from autoens.plugin import greedy_weights
from autoens.scoring import Scorer

RESAMPLES, FEWEST_RESAMPLES = 200, 30
RESAMPLED_ROWS = 2_000_000
NORMAL_95 = 1.96


@dataclass(frozen=True)
class Judge:
    """Predictions are for the problem's scored rows. Thresholds and blend weights are cross-fitted."""

    problem: Problem

    def standings(
        self, scorer: Scorer, rivals: Mapping[str, np.ndarray], reference: str | None = None
    ) -> pd.DataFrame:
        """Each rival's score, and how far it is behind the reference, which by default is the best."""
        tilted = [self._tilted(scorer, predicted) for predicted in rivals.values()]

        def errors_at(rows: np.ndarray) -> np.ndarray:
            return np.array([scorer.error(predicted[rows], *self._truth(rows)) for predicted in tilted])

        errors = errors_at(self._judged)
        leader = int(errors.argmin()) if reference is None else list(rivals).index(reference)
        # All rivals are scored on each resample, so the luck of the rows cancels in their gaps.
        resampled = np.array([errors_at(rows) for rows in self._resamples()])
        margins = NORMAL_95 * np.std(resampled - resampled[:, [leader]], axis=0, ddof=1)
        gaps, scores = errors - errors[leader], [scorer.error_of(error) for error in errors]
        return pd.DataFrame(
            {"score": scores, "gap": gaps, "low": gaps - margins, "high": gaps + margins}, list(rivals)
        )

    def score(self, scorer: Scorer, predicted: np.ndarray) -> float:
        return scorer.score(self._tilted(scorer, predicted)[self._judged], *self._truth(self._judged))

    def baseline(self, scorer: Scorer) -> float:
        return self.score(scorer, scorer.baseline(*self._truth(slice(None))))

    def blend(self, scorer: Scorer, members: Sequence[np.ndarray]) -> np.ndarray:
        """The greedy blend of the members."""
        oof = np.array(members)
        blended = oof.mean(axis=0)
        for train, valid in self.problem.blend_folds:
            y, weights = self._truth(train)
            shares = greedy_weights(scorer.loss.margins(oof[:, train], y), weights, scorer.loss)
            blended[valid] = np.tensordot(shares, oof[:, valid], 1)
        return blended

    @property
    def _judged(self) -> np.ndarray:
        """All the scored rows, or in time order, those that have earlier ones to fit a blend on."""
        return np.concatenate([fold.valid for fold in self.problem.blend_folds])

    def _truth(self, positions: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray | None]:
        rows, weights = self.problem.scored[positions], self.problem.weights
        return self.problem.y[rows], None if weights is None else weights[rows]

    def _tilted(self, scorer: Scorer, predicted: np.ndarray) -> np.ndarray:
        tilted = predicted.astype(np.float64)
        for train, valid in self.problem.blend_folds:
            tilted[valid] *= scorer.tilt(predicted[train], *self._truth(train))
        return tilted

    def _resamples(self) -> Iterator[np.ndarray]:
        """Bootstrap samples of whole groups. Only their spread is used, so few are needed."""
        judged, problem = self._judged, self.problem
        rows = problem.rows(np.arange(len(problem.y)), problem.info((), "squared")).take(
            problem.scored[judged]
        )
        for index in range(np.clip(RESAMPLED_ROWS // len(judged), FEWEST_RESAMPLES, RESAMPLES)):
            yield np.repeat(judged, rows.draws(1.0, problem.seed + index, bootstrap=True))
