"""The recipe study. It reads only out-of-fold predictions, so a trial takes milliseconds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import optuna

from autoens.data.folds import Fold
from autoens.errors import SearchError
from autoens.plugin import FEW_ROWS, Blend, Combiner
from autoens.search.contenders import contenders
from autoens.search.designs import Design, Designs
from autoens.search.ledger import Ledger
from autoens.search.library import EVERY_ROW, Pick, Positions
from autoens.search.refits import Refits
from autoens.search.shortlists import shortlist_of
from autoens.search.studies import suggestions_of
from autoens.search.verdicts import BLOCKS, Verdict, choose
from autoens.summary import RECIPE, Trial

FITTING_ROWS, FITTING_ROWS_FOR_MANY_CLASSES = 12_000, 5_000
"""Combiners have few parameters, so a sample is enough to fit them. Every row is still scored."""


class CrossFit(NamedTuple):
    """Predictions by blends that were fitted without the rows that they predict."""

    outputs: np.ndarray
    tilted: np.ndarray
    used: np.ndarray
    """For each member, whether any of the blends gave it weight."""


class RecipeStudy:
    def __init__(self, ledger: Ledger, combiners: Sequence[Combiner], refits: Refits) -> None:
        self.ledger, self.library, self._refits = ledger, ledger.library, refits
        quick = self.library.quick(self.library.candidates.values())
        self._contenders = contenders(self.library, quick, refits.search.tuners, ledger.problem.blend_folds)
        if refits.latency and (team := self.library.team(self._contenders)):
            self._contenders = team
            refits.latency.make_room_for([member.timing for member in team])
        self.shortlist = shortlist_of(self.library, self._contenders)
        for pick in self.shortlist:
            pick.candidate.spoken_for = True
        self.designs = Designs(self.shortlist, combiners, refits)
        self.verdicts: list[Verdict] = []

        most = FITTING_ROWS if ledger.problem.outputs <= 10 else FITTING_ROWS_FOR_MANY_CLASSES
        folds = ledger.problem.blend_folds
        self._folds = [Fold(train[:: 1 + len(train) // most], valid) for train, valid in folds]
        # Under a tight latency limit, another member in the same place might not be allowed.
        self._fold_shortlists = [
            self.shortlist if refits.rationed else shortlist_of(self.library, self._contenders, train)
            for train, _ in self._folds
        ]
        self._rows = np.concatenate([fold.valid for fold in folds])
        by_target = np.argsort(self.library.y[self._rows], kind="stable")
        self._blocks = [by_target[block::BLOCKS] for block in range(min(BLOCKS, len(by_target)))]

        sampler = optuna.samplers.TPESampler(seed=ledger.problem.seed, n_startup_trials=0)
        self.study = optuna.create_study(study_name=RECIPE, sampler=sampler)
        self.openings = self.designs.openings()
        for opening in self.openings:
            self.study.enqueue_trial(opening)

    def step(self) -> None:
        """Run one trial."""
        started, asked = self.ledger.clock.elapsed, self.study.ask()
        trial = self.ledger.new_trial(RECIPE, {})
        try:
            self.verdicts.append(self._judge(self.designs.suggest(asked), trial))
        except Exception as error:
            trial.status, trial.score, trial.note = "failed", None, f"{type(error).__name__}: {error}"
            self.study.tell(asked, state=optuna.trial.TrialState.FAIL)
        else:
            self.study.tell(asked, self.verdicts[-1].error)
            trial.ensemble_score = self.library.scorer.error_of(self.study.best_value)
        trial.suggested, trial.seconds = suggestions_of(asked), self.ledger.clock.elapsed - started
        self.ledger.enter_trial(trial)

    def winner(self) -> Design:
        if not self.verdicts:
            causes = {trial.note for trial in self.ledger.trials if trial.learner == RECIPE}
            raise SearchError(f"Every recipe failed: {'; '.join(sorted(causes))}")
        return choose(self.verdicts).design

    def fit(self, design: Design, oof: np.ndarray, rows: Positions = EVERY_ROW) -> tuple[Blend, np.ndarray]:
        """The blend of `oof`, which holds only `rows`, and the tilt that turns its output into labels."""
        y, weights = self.library.at(rows)
        scorer, combiner = self.library.scorer, design.combiner
        blend = combiner.fit({**design.params, **combiner.fixed}, oof, y, weights, self.library.loss)
        tuned = scorer.metric.reads == "labels"
        return blend, scorer.tilt(blend.predict(oof), y, weights) if tuned else np.ones(oof.shape[2])

    def estimate(self, design: Design) -> float:
        """The score when shortlist, stages, weights and threshold are all chosen without the scored rows."""
        crossed = self._cross_fit(design, self._fold_shortlists)
        return self.library.score(crossed.tilted, self._rows)

    def _judge(self, design: Design, trial: Trial) -> Verdict:
        library, rows = self.library, self._rows
        trial.params = self.designs.describe(design)
        # With few rows, the shortlist's order gives the scored rows away, and a mean of its top would win.
        few_rows = len(library.y) < FEW_ROWS
        shortlists = self._fold_shortlists if few_rows else [self.shortlist] * len(self._folds)
        outputs, tilted, used = self._cross_fit(design, shortlists)
        trial.score, (y, weights) = library.score(tilted, rows), library.at(rows)
        losses = library.loss.per_row(library.loss.margins(outputs, y)) * (1 if weights is None else weights)
        if not np.isfinite([trial.score, losses.sum()]).all():
            raise ValueError("the blend gave NaN or infinite values")
        by_fold = np.split(np.arange(len(rows)), np.cumsum([len(fold.valid) for fold in self._folds])[:-1])
        trial.fold_scores = [library.partial_score(tilted[at], rows[at]) for at in by_fold]
        block_scores = [library.partial_score(tilted[at], rows[at]) for at in self._blocks]
        return Verdict(
            design,
            library.scorer.error_of(trial.score),
            np.array([library.scorer.error_of(score) for score in block_scores]),
            losses,
            np.dot([self._refits.batch_cost(pick) for pick in design.picks(self.shortlist)], used),
        )

    def _cross_fit(self, design: Design, shortlists: Sequence[Sequence[Pick]]) -> CrossFit:
        outputs, tilted, used = [], [], np.zeros(len(design.choices), bool)
        for (train, valid), shortlist in zip(self._folds, shortlists, strict=True):
            picks = design.picks(shortlist)
            blend, tilt = self.fit(design, np.stack([pick.oof_at(train) for pick in picks]), train)
            outputs.append(blend.predict(np.stack([pick.oof_at(valid) for pick in picks])))
            tilted.append(outputs[-1] * tilt)
            used |= blend.weights != 0
        return CrossFit(np.concatenate(outputs), np.concatenate(tilted), used)
