"""Takes in finished attempts: scores them, stores them, and adds them to the library."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from autoens.data.problem import Problem
from autoens.fitting import Result
from autoens.plugin import Learner, stage_grid
from autoens.search.clock import Clock
from autoens.search.library import Candidate, Library
from autoens.search.runner import Attempt
from autoens.store import Fit, Store
from autoens.summary import Trial

CURVE_ROWS = 4_000
STAGES_BEFORE_BEST, STAGES_AFTER_BEST = 2, 1
DISK_BYTES = 2e9


@dataclass
class Ledger:
    problem: Problem
    library: Library
    store: Store
    clock: Clock
    on_trial: Callable[[Trial], None]
    trials: list[Trial] = field(default_factory=list)
    next_number: int = 0

    def new_trial(self, learner: str, params: Mapping[str, object]) -> Trial:
        self.next_number += 1
        return Trial(self.next_number - 1, learner, dict(params))

    def restore(self, learner_named: Callable[[str], Learner | None]) -> None:
        """Bring back what an earlier run in the same folder finished."""
        known: dict[int, Trial] = {}
        for event in self.store.events():
            if "trial" in event:
                known[event["trial"]["number"]] = Trial(**event["trial"])
            if "fit" not in event or not self.store.has(fit := Fit(**event["fit"])):
                continue
            trial = known[fit.trial]
            if learner := learner_named(trial.learner):
                if fit.refit:
                    self.library.candidates[fit.trial].refits[fit.replica] = fit
                else:
                    self._shelve(trial, learner, fit, self.store.predictions(fit))
        self.trials, self.next_number = list(known.values()), max(known, default=-1) + 1
        if self.library.candidates:
            self.library.reblend(self.library.candidates.values())

    def enter(self, attempt: Attempt) -> float:
        """Record an attempt that has ended, and return the share of the blend's loss that it removed."""
        trial, is_new = attempt.trial, attempt.job.replica == 0 and not attempt.is_refit
        fit, gain = None, 0.0
        if attempt.status == "complete":
            results = [attempt.results[fold] for fold in attempt.folds]
            stages, predictions = ([], None) if attempt.is_refit else self._pool_folds(attempt, results)
            fit = _describe(attempt, results, stages)
            self.store.put(fit, [result.model for result in results], predictions)
            if predictions is None:
                self.library.candidates[trial.number].refits[fit.replica] = fit
            else:
                gain = self.library.reblend([self._shelve(trial, attempt.job.learner, fit, predictions)])
        if is_new:
            assert attempt.status
            trial.status, trial.note, trial.seconds = attempt.status, attempt.note, attempt.seconds
            if not fit:
                trial.fold_scores = self._partial_scores(attempt)
            trial.ensemble_score = self.library.blend_score() if fit else None
            self.enter_trial(trial, fit)
        elif fit:
            self.store.record(self.clock.elapsed, fit=fit)
        self._keep_disk_bounded()
        return gain

    def enter_trial(self, trial: Trial, fit: Fit | None = None) -> None:
        trial.elapsed = self.clock.elapsed
        self.trials.append(trial)
        self.store.record(trial.elapsed, trial, fit)
        self.on_trial(trial)

    def margins_so_far(self, attempt: Attempt) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows that an unfinished attempt has scored, and its best stage's margins."""
        folds = sorted(fold for fold in attempt.results if fold is not None)
        rows = np.concatenate([self.problem.fold_positions[fold] for fold in folds])
        results = [attempt.results[fold] for fold in folds]
        margins = self.library.loss.margins(_stacked(results, _common_stages(results)), self.library.y[rows])
        return rows, margins[self.library.mean_loss(margins, rows).argmin()]

    def _pool_folds(self, attempt: Attempt, results: list[Result]) -> tuple[list[int], np.ndarray]:
        """Joins the folds' predictions, keeping the stages around the one that is best on all of them."""
        if attempt.job.replica:
            stages = self.library.candidates[attempt.trial.number].stages
            return stages, _stacked(results, stages)
        stages, library = _common_stages(results), self.library
        predictions = _stacked(results, stages)
        if attempt.job.learner.stages:
            longest = max(result.stages[-1] for result in results)
            self._draw_curve(attempt, [min(count, longest) for count in stages], predictions)
        best = int(library.mean_loss(library.loss.margins(predictions, library.y)).argmin())
        window = slice(max(0, best - STAGES_BEFORE_BEST), best + STAGES_AFTER_BEST + 1)
        window = slice(-1, None) if attempt.job.stages else window
        return stages[window], predictions[window].copy()

    def _draw_curve(self, attempt: Attempt, counts: list[int], predictions: np.ndarray) -> None:
        rows = slice(None, None, 1 + len(self.library.y) // CURVE_ROWS)
        trial, predictions = attempt.trial, predictions[:, rows]
        trial.curve = [
            (count, self.library.partial_score(one, rows))
            for count, one in zip(counts, predictions, strict=True)
        ]
        if attempt.job.learner.stages == "bag_count" and counts[0] == 1:
            # The grid starts 1, 2, 3, 4, so those running means give back the first members.
            totals = [count * mean for count, mean in zip(counts[:4], predictions, strict=False)]
            members = np.diff(totals, axis=0, prepend=0)
            members = members if self.problem.target.classes is None else members.clip(0, 1)
            trial.member_score = statistics.fmean(
                self.library.partial_score(member, rows) for member in members
            )

    def _shelve(self, trial: Trial, learner: Learner, fit: Fit, predictions: np.ndarray) -> Candidate:
        candidate = self.library.add(trial, learner, fit, predictions)
        if fit.replica == 0:
            predicted = candidate.oof(1, candidate.best_stage)
            trial.score = self.library.score(predicted)
            trial.fold_scores = [
                self.library.partial_score(predicted[rows], rows) for rows in self.problem.fold_positions
            ]
        return candidate

    def _partial_scores(self, attempt: Attempt) -> list[float]:
        positions = self.problem.fold_positions
        folds = sorted(fold for fold in attempt.results if fold is not None)
        return [
            self.library.partial_score(attempt.results[fold].predictions[-1], positions[fold])
            for fold in folds
        ]

    def _keep_disk_bounded(self) -> None:
        """Past the limit, the poorest candidates that the blend does not use lose their models."""
        candidates = self.library.candidates
        excess = sum(map(_bytes_of, candidates.values())) - DISK_BYTES
        for candidate in (
            sorted(candidates.values(), key=lambda candidate: -candidate.loss) if excess > 0 else ()
        ):
            if excess > 0 and candidate not in self.library.blend and not candidate.spoken_for:
                excess -= _bytes_of(candidates.pop(candidate.trial.number))
                for fit in (*candidate.refits.values(), *reversed(candidate.fits)):
                    self.store.discard(fit)


def _bytes_of(candidate: Candidate) -> int:
    models = sum(fit.size * len(fit.lengths) for fit in (*candidate.fits, *candidate.refits.values()))
    return models + sum(predictions.nbytes for predictions in candidate.predictions)


def _common_stages(results: list[Result]) -> list[int]:
    """The grid from the first stage that every fold has, to the first that no fold goes past."""
    first, last = max(result.stages[0] for result in results), max(result.stages[-1] for result in results)
    grid = [count for count in stage_grid(2 * last + 1) if count >= first]
    return grid[: np.searchsorted(grid, last) + 1]


def _stacked(results: list[Result], stages: list[int]) -> np.ndarray:
    """Stages x rows x outputs. A fold that stopped early keeps its last prediction."""
    return np.concatenate(
        [result.predictions[np.searchsorted(result.stages[:-1], stages)] for result in results], axis=1
    )


def _describe(attempt: Attempt, results: list[Result], stages: list[int]) -> Fit:
    one_row = min(result.one_row for result in results)
    return Fit(
        trial=attempt.trial.number,
        replica=attempt.job.replica,
        refit=attempt.is_refit,
        stages=stages,
        lengths=[max(result.stages, default=attempt.job.stages or 1) for result in results],
        fraction=attempt.job.fraction,
        seconds=statistics.fmean(result.seconds for result in results),
        row_seconds=one_row.seconds,
        chore_seconds=one_row.chore_seconds,
        batch_seconds=statistics.median(result.batch_seconds for result in results),
        size=sum(len(result.model) for result in results) // len(results),
    )
