"""The recipe study: which members, with how many replicas and stages, under which combiner."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import optuna

from autoens.data.folds import Fold
from autoens.errors import SearchError
from autoens.plugin import Blend, Combiner, Params
from autoens.search.ledger import Ledger
from autoens.search.library import EVERY_ROW, Pick, Positions
from autoens.search.studies import new_study, suggestions_of
from autoens.summary import RECIPE

SHORTLIST = 12
NEAR_TIE = 5e-4


@dataclass(frozen=True)
class Choice:
    """One place on the shortlist, and how to cut whichever member holds it."""

    place: int
    fewer_replicas: int = 0
    later_stage: int = 0

    def of(self, shortlist: Sequence[Pick]) -> Pick:
        pick = shortlist[self.place]
        stage = min(max(pick.stage + self.later_stage, 0), len(pick.candidate.stages) - 1)
        return replace(pick, replicas=max(1, pick.replicas - self.fewer_replicas), stage=stage)


@dataclass(frozen=True)
class Design:
    """A recipe by places on a shortlist, so that it can be tried again on a list made without some rows."""

    choices: tuple[Choice, ...]
    combiner: Combiner
    params: Params

    def picks(self, shortlist: Sequence[Pick]) -> list[Pick]:
        return [choice.of(shortlist) for choice in self.choices]


@dataclass(frozen=True)
class Verdict:
    design: Design
    error: float
    loss: float
    cost: float


class RecipeStudy:
    def __init__(
        self, ledger: Ledger, combiners: Sequence[Combiner], cost_of: Callable[[Pick], float]
    ) -> None:
        self.ledger, self.library = ledger, ledger.library
        self.combiners = {combiner.name: combiner for combiner in combiners}
        self.cost_of = cost_of
        self.shortlist = self.library.shortlist(SHORTLIST)
        for pick in self.shortlist:
            pick.candidate.spoken_for = True
        self.verdicts: list[Verdict] = []
        self.study = new_study(RECIPE, ledger.problem.seed, random_trials=0)
        self._folds = _thinned(ledger.problem.blend_folds, 12_000 if ledger.problem.outputs <= 10 else 5_000)
        self.openings = self._openings()
        for opening in self.openings:
            self.study.enqueue_trial(opening)

    def step(self) -> None:
        """Run one trial."""
        started, asked = self.ledger.clock.elapsed, self.study.ask()
        trial = self.ledger.new_trial(RECIPE, {})
        try:
            design = self._suggest(asked)
            trial.params = self._describe(design)
            rows, predicted, shares = self._cross_fit(design, self._folds, lambda rows: self.shortlist)
            trial.score = self.library.score(self._joined(predicted, tilted=True), np.concatenate(rows))
            trial.fold_scores = [
                self.library.score(p * tilt, at) for at, (p, tilt) in zip(rows, predicted, strict=True)
            ]
            loss = self.library.loss(self._joined(predicted), *self.library.at(np.concatenate(rows)))
            if not np.isfinite([trial.score, loss]).all():
                raise ValueError("the blend gave NaN or infinite values")
        except Exception as error:
            trial.status, trial.score, trial.note = "failed", None, f"{type(error).__name__}: {error}"
            self.study.tell(asked, state=optuna.trial.TrialState.FAIL)
        else:
            cost = sum(
                self.cost_of(pick)
                for pick, share in zip(design.picks(self.shortlist), shares, strict=True)
                if share
            )
            self.verdicts.append(Verdict(design, self.library.scorer.error_of(trial.score), loss, cost))
            self.study.tell(asked, self.verdicts[-1].error)
            trial.ensemble_score = self.library.scorer.error_of(
                min(verdict.error for verdict in self.verdicts)
            )
        trial.suggested, trial.seconds = suggestions_of(asked), self.ledger.clock.elapsed - started
        self.ledger.enter_trial(trial)

    def winner(self) -> Design:
        """The best recipe or, of those that nearly tie with it, the cheapest."""
        if not self.verdicts:
            causes = {trial.note for trial in self.ledger.trials if trial.learner == RECIPE}
            raise SearchError(f"Every recipe failed: {'; '.join(sorted(causes))}")
        sound = self.verdicts
        if self.library.scorer.metric.reads in ("labels", "ranks"):
            # A bumpy metric rewards luck, so a recipe must be good by the smooth loss as well.
            lowest = min(verdict.loss for verdict in sound)
            sound = [verdict for verdict in sound if verdict.loss <= lowest + 0.003 * abs(lowest)]
        best = min(sound, key=lambda verdict: verdict.error)
        ties = [
            verdict
            for verdict in sound
            if verdict.error <= best.error + NEAR_TIE * abs(best.error)
            and verdict.loss <= best.loss + NEAR_TIE * abs(best.loss)
        ]
        return min(ties, key=lambda verdict: verdict.cost).design

    def fit(self, design: Design, oof: np.ndarray, rows: Positions = EVERY_ROW) -> tuple[Blend, np.ndarray]:
        """The blend of `oof`, which holds only `rows`, and the tilt that turns its output into labels."""
        y, weights = self.library.at(rows)
        scorer, combiner = self.library.scorer, design.combiner
        blend = combiner.fit({**design.params, **combiner.fixed}, oof, y, weights, self.library.loss)
        tuned = scorer.metric.reads == "labels"
        return blend, scorer.tilt(blend.predict(oof), y, weights) if tuned else np.ones(oof.shape[2])

    def estimate(self, design: Design) -> float:
        """The design's score when shortlist, stages, weights and threshold are all chosen without the scored rows."""
        rows, predicted, _ = self._cross_fit(
            design, self._folds, lambda rows: self.library.shortlist(SHORTLIST, rows)
        )
        return self.library.score(self._joined(predicted, tilted=True), np.concatenate(rows))

    def _cross_fit(
        self, design: Design, folds: Sequence[Fold], shortlist_on: Callable[[np.ndarray], Sequence[Pick]]
    ) -> tuple[list[np.ndarray], list[tuple[np.ndarray, np.ndarray]], np.ndarray]:
        """Each fold's rows, its predictions with their tilt, and the members' total weights."""
        predicted, shares = [], np.zeros(len(design.choices))
        for train, valid in folds:
            picks = design.picks(shortlist_on(train))
            blend, tilt = self.fit(design, np.stack([pick.oof_at(train) for pick in picks]), train)
            predicted.append((blend.predict(np.stack([pick.oof_at(valid) for pick in picks])), tilt))
            shares += np.abs(blend.weights)
        return [fold.valid for fold in folds], predicted, shares

    @staticmethod
    def _joined(predicted: list[tuple[np.ndarray, np.ndarray]], *, tilted: bool = False) -> np.ndarray:
        return np.concatenate([outputs * tilt if tilted else outputs for outputs, tilt in predicted])

    def _suggest(self, trial: optuna.Trial) -> Design:
        choices = []
        for place, pick in enumerate(self.shortlist):
            name = self._name(place)
            used = trial.suggest_categorical(f"{name}.use", [True, False])
            replicas = trial.suggest_int(f"{name}.replicas", 1, pick.replicas)
            stage = trial.suggest_int(f"{name}.stage", 0, len(pick.candidate.stages) - 1)
            if used:
                choices.append(Choice(place, pick.replicas - replicas, stage - pick.stage))
        choices = choices or [Choice(0)]
        combiner = self.combiners[trial.suggest_categorical("combiner", list(self.combiners))]
        names = [self._name(choice.place) for choice in choices]
        return Design(tuple(choices), combiner, combiner.space(trial, names) if combiner.space else {})

    def _openings(self) -> list[dict[str, Any]]:
        """Each combiner on the whole shortlist, then the best single member, then likely variations."""

        def opening(combiner: Combiner, places: Sequence[int], later_stage: int = 0) -> dict[str, Any]:
            params: dict[str, Any] = {"combiner": combiner.name, **combiner.opening}
            for place in range(len(self.shortlist)):
                pick, name = Choice(place, later_stage=later_stage).of(self.shortlist), self._name(place)
                params |= {
                    f"{name}.use": place in places,
                    f"{name}.replicas": pick.replicas,
                    f"{name}.stage": pick.stage,
                }
            return params

        ranked = sorted(self.combiners.values(), key=lambda combiner: -combiner.priority)
        everyone = range(len(self.shortlist))
        best_single = min(everyone, key=lambda place: self.shortlist[place].candidate.loss)
        openings = [opening(combiner, everyone) for combiner in ranked[:2]]
        openings += [opening(ranked[0], [best_single])]
        for places, later_stage in ((everyone, 1), (everyone[:6], 0), (everyone[:3], 0)):
            openings += [opening(combiner, places, later_stage) for combiner in ranked[:2]]
        openings += [opening(combiner, everyone[:4]) for combiner in ranked[2:]]
        return [params for index, params in enumerate(openings) if params not in openings[:index]]

    def _name(self, place: int) -> str:
        return f"trial{self.shortlist[place].candidate.trial.number}"

    def _describe(self, design: Design) -> dict[str, Any]:
        picks = design.picks(self.shortlist)
        return {
            "combiner": design.combiner.name,
            "members": [pick.candidate.trial.number for pick in picks],
            "bag_counts": [pick.bag_count for pick in picks],
            "boost_rounds": [pick.boost_rounds for pick in picks],
            **design.params,
        }


def _thinned(folds: Sequence[Fold], most_rows: int) -> list[Fold]:
    """Combiners have few parameters, so a sample is enough to fit them. Every row is still scored."""
    return [Fold(train[:: 1 + len(train) // most_rows], valid) for train, valid in folds]
