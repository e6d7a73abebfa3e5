"""Builds the winning recipe from the stored models."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from autoens import archive
from autoens.data.views import Views
from autoens.ensemble import Ensemble, Member
from autoens.search.designs import Design
from autoens.search.library import Candidate, Library, Pick
from autoens.search.recipes import RecipeStudy
from autoens.search.refits import Refits
from autoens.summary import CurvePoint, Recipe, RecipeMember


class Assembly:
    """A design with its blend fitted on all scored rows."""

    def __init__(self, study: RecipeStudy, design: Design, refits: Refits) -> None:
        self.design, self._ledger, self._refits = design, study.ledger, refits
        offered = design.picks(study.shortlist)
        oof = np.stack([pick.oof_at() for pick in offered])
        self._blend, self._tilt = study.fit(design, oof)
        self.predicted = self._blend.predict(oof)
        self.weights = {
            pick: float(weight) for pick, weight in zip(offered, self._blend.weights, strict=True) if weight
        }
        self.picks = sorted(self.weights, key=lambda pick: -self.weights[pick])
        """The members with weight, the heaviest first."""

    def ensemble(self, views: Views) -> Ensemble:
        problem = self._ledger.problem
        return Ensemble(
            problem.schema,
            problem.target,
            views.only(member.learner.view for member in self._members),
            self._members,
            self.design.combiner,
            self._blend,
            self._tilt,
            problem.memory(self.predicted, self._ledger.library.loss),
        )

    def recipe(self) -> Recipe:
        members = [self._described(pick) for pick in self.picks]
        return Recipe(members, self.design.combiner.name, dict(self.design.params))

    def _described(self, pick: Pick) -> RecipeMember:
        refits = sum(fit.refit for fit in self._refits.fits_of(pick))
        pick_with_spares = replace(pick, replicas=max(pick.replicas, refits))
        return RecipeMember(
            trial=pick.candidate.trial.number,
            learner=pick.candidate.learner.name,
            params=pick.candidate.trial.params,
            weight=self.weights[pick],
            bag_count=pick_with_spares.bag_count,
            boost_rounds=pick.boost_rounds,
            score=self._ledger.library.score(pick.oof_at()),
            refit=bool(refits),
            replicas=pick_with_spares.replicas,
            stages=pick.stages if pick.candidate.learner.stages else None,
        )

    @cached_property
    def _members(self) -> list[Member]:
        return [self._member(pick) for pick in self.weights]

    def _member(self, pick: Pick) -> Member:
        candidate, fits, models, shares = pick.candidate, self._refits.fits_of(pick), [], []
        kinds = Counter(fit.refit for fit in fits)  # Refits share one half, if fold models have the other.
        for fit in fits:
            stored = self._ledger.store.models(fit)[-self._refits.models_kept(candidate, fit) :]
            count = candidate.refit_stages(pick.stage) if fit.refit else candidate.stages[pick.stage]
            for content in stored:
                model: Any = candidate.learner.restore(archive.unpack(content))
                models.append(model.prefix(min(count, model.stages)) if candidate.learner.stages else model)
                shares.append(1 / (len(kinds) * kinds[fit.refit] * len(stored)))
        return Member(candidate.learner, models, shares)


def curves_of(picks: Sequence[Pick], library: Library) -> list[CurvePoint]:
    """Score against stages and replicas, for the recipe's members and for each learner's best trial."""
    candidates = dict.fromkeys([*(pick.candidate for pick in picks), *library.best_by_learner().values()])
    return [point for candidate in candidates for point in _curves(candidate, library)]


def _curves(candidate: Candidate, library: Library) -> Iterator[CurvePoint]:
    trial, axis = candidate.trial, candidate.learner.stages
    if axis:
        for count, score in trial.curve:
            yield CurvePoint(trial.number, trial.learner, axis, count, score, trial.member_score)
    if len(candidate.predictions) > 1 and axis != "bag_count":
        scores = [library.score(predictions[candidate.best_stage]) for predictions in candidate.predictions]
        for count in range(1, len(scores) + 1):
            score = library.score(candidate.oof(count, candidate.best_stage))
            yield CurvePoint(
                trial.number, trial.learner, "bag_count", count, score, float(np.mean(scores[:count]))
            )
