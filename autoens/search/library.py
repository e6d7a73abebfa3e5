"""The finished trials with their out-of-fold predictions: all that a recipe can choose from."""

import math
import statistics
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from autoens.data.problem import Problem
from autoens.distilling import Distilled
from autoens.plugin import Learner, greedy_weights
from autoens.scoring import Scorer
from autoens.search.latency import LatencyLimit, Timing
from autoens.search.teams import best_team
from autoens.store import Fit
from autoens.summary import Trial

type Positions = np.ndarray | slice
EVERY_ROW = slice(None)
LUCK = 1.5
"""Over the square root of the rows, the share of the loss that luck explains: 5% with 900 rows."""
WITHIN_REACH = 2.0
"""Tuning may find a quick enough neighbour of a trial that takes up to this many times too long."""


@dataclass(eq=False)
class Candidate:
    trial: Trial
    learner: Learner
    fits: list[Fit] = field(default_factory=list)
    predictions: list[np.ndarray] = field(default_factory=list)
    """For each replica: stages x scored rows x outputs."""
    refits: dict[int, Fit] = field(default_factory=dict)
    """By the replica that each stands in for."""
    best_stage: int = 0
    """An index into `stages`."""
    margins: np.ndarray = field(default_factory=lambda: np.empty(0))
    """For each stage and scored row, what the loss depends on, with every replica counted."""
    loss: float = np.inf
    spoken_for: bool = False
    """Whether more work has been ordered on it, or a recipe may use it."""

    @property
    def stages(self) -> list[int]:
        return self.fits[0].stages

    @property
    def timing(self) -> Timing:
        return Timing(self.learner.view, self.fits[0].one_row)

    def oof(self, replicas: int, stage: int, rows: Positions = EVERY_ROW) -> np.ndarray:
        kept = [predictions[stage][rows] for predictions in self.predictions[:replicas]]
        return kept[0] if replicas == 1 else np.mean(kept, axis=0)

    def stage_count(self, stage: int, replicas: int = 1) -> int:
        """A fold that stopped early has fewer stages than the grid says."""
        return min(self.stages[stage], max(max(fit.lengths) for fit in self.fits[:replicas]))

    def refit_stages(self, stage: int) -> int:
        """More rows bear more boosting."""
        usual = statistics.fmean(min(self.stages[stage], length) for length in self.fits[0].lengths)
        stretch = self.learner.stages == "boost_rounds" and "boost_rounds" not in self.learner.fixed
        return round(1.15 * usual) if stretch else self.stage_count(stage)


@dataclass(frozen=True)
class Pick:
    """A candidate, cut to a number of replicas and a stage."""

    candidate: Candidate
    replicas: int
    stage: int

    def oof_at(self, rows: Positions = EVERY_ROW) -> np.ndarray:
        return self.candidate.oof(self.replicas, self.stage, rows)

    @property
    def stages(self) -> int:
        return self.candidate.stage_count(self.stage, self.replicas)

    @property
    def stage_share(self) -> float:
        return self.candidate.stage_count(self.stage) / max(self.candidate.fits[0].lengths)

    @property
    def bag_count(self) -> int:
        return self.replicas * self._count_of("bag_count")

    @property
    def boost_rounds(self) -> int:
        return self._count_of("boost_rounds")

    def _count_of(self, axis: str) -> int:
        staged = self.candidate.learner.stages == axis
        return self.stages if staged else self.candidate.trial.params.get(axis, 1)


class Library:
    def __init__(self, problem: Problem, scorer: Scorer) -> None:
        self.scorer, self.loss = scorer, scorer.loss
        self.y = problem.y[problem.scored]
        self.weights = None if problem.weights is None else problem.weights[problem.scored]
        self.candidates: dict[int, Candidate] = {}
        self.blend: dict[Candidate, float] = {}
        """A running greedy blend, which tells the scheduler what helps."""
        self.outlook: dict[Candidate, float] = {}
        """The same without a limit on latency, but for candidates that tuning could not make quick enough."""
        self.blend_margins = np.empty(0)
        self.blend_loss = np.inf
        self.latency: LatencyLimit | None = None

    def at(self, rows: Positions) -> tuple[np.ndarray, np.ndarray | None]:
        return self.y[rows], None if self.weights is None else self.weights[rows]

    def mean_loss(self, margins: np.ndarray, rows: Positions = EVERY_ROW) -> np.ndarray:
        """Over the last axis of `margins`, which holds only `rows`."""
        return np.average(self.loss.per_row(margins), axis=-1, weights=self.at(rows)[1])

    def score(self, predicted: np.ndarray, rows: Positions = EVERY_ROW) -> float:
        return self.scorer.score(predicted, *self.at(rows))

    def partial_score(self, predicted: np.ndarray, rows: Positions) -> float:
        """The score on a part of the rows, or NaN if the metric has none there, as with only one class."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return self.score(predicted, rows)
        except ValueError, ZeroDivisionError:
            return np.nan

    def add(self, trial: Trial, learner: Learner, fit: Fit, predictions: np.ndarray) -> Candidate:
        candidate = self.candidates.setdefault(trial.number, Candidate(trial, learner))
        candidate.fits.append(fit)
        candidate.predictions.append(predictions)
        candidate.margins = np.mean(
            [self.loss.margins(each, self.y) for each in candidate.predictions], axis=0
        )
        losses = self.mean_loss(candidate.margins)
        candidate.best_stage, candidate.loss = int(losses.argmin()), float(losses.min())
        return candidate

    def slowness(self, candidate: Candidate) -> float:
        return self.latency.slowness([candidate.timing]) if self.latency else 1.0

    def handicap(self, candidate: Candidate) -> float:
        """The share of its error that a slow trial is charged under a limit on latency."""
        if not self.latency:
            return 0.0
        return math.log(self.slowness(candidate) * self.latency.markup([candidate.timing]))

    def quick(self, among: Collection[Candidate]) -> list[Candidate]:
        """Those within the limit on latency, or else the nearest to it."""
        least = min(map(self.slowness, among))
        return [candidate for candidate in among if self.slowness(candidate) == least]

    def team(self, among: Sequence[Candidate]) -> list[Candidate] | None:
        """The few to blend, if a limit on latency leaves no time for all that would help."""
        if not (limit := self.latency):
            return None

        def markup(places: Sequence[int]) -> float:
            models = [among[place].timing for place in places]
            return math.inf if models[1:] and limit.slowness(models) > 1 else limit.markup(models)

        margins = np.stack([candidate.margins[candidate.best_stage] for candidate in among])
        if markup(np.flatnonzero(greedy_weights(margins, self.weights, self.loss)).tolist()) == 1:
            return None
        founder = among.index(student) if (student := self.graduate()) in among else None
        return [among[place] for place in best_team(margins, self.mean_loss, markup, founder)]

    @property
    def leeway(self) -> float:
        """A factor on the loss of the best of many trials, which owes part of its lead to luck."""
        return 1 + LUCK / math.sqrt(len(self.y))

    def graduate(self) -> Candidate | None:
        """A student that is about as good as any trial."""
        everyone = self.candidates.values()
        bar = min((one.loss for one in everyone), default=0.0) * self.leeway
        passed = [one for one in everyone if isinstance(one.learner, Distilled) and one.loss <= bar]
        return min(passed, key=lambda one: one.loss, default=None)

    def has_time_for_replica(self, member: Candidate) -> bool:
        if not self.latency:
            return True
        return (
            self.latency.markup([member.timing, *(one.timing for one in self.blend for _ in one.fits)]) == 1
        )

    def reblend(self, newcomers: Iterable[Candidate]) -> float:
        """Offer candidates to the running blend, and return the share of its loss that they remove."""
        offered = dict.fromkeys([*self.blend, *self.outlook, *newcomers, *self.best_by_learner().values()])
        quick = self.quick(offered)
        self.blend, self.blend_margins = self._blended(self.team(quick) or quick)
        near = [one for one in offered if one in quick or self.slowness(one) < WITHIN_REACH]
        self.outlook = self._blended(near)[0] if self.latency else self.blend
        before, self.blend_loss = self.blend_loss, float(self.mean_loss(self.blend_margins))
        return max(0.0, 1 - self.blend_loss / before) if 0 < before < np.inf else 0.0

    def reliance_on(self, learner: Learner) -> float:
        """Its weight in the blend. A limit on latency leaves few places, so the outlook counts for half."""
        weights = (*self.blend.items(), *self.outlook.items())
        return sum(weight for one, weight in weights if one.learner is learner) / 2

    def useful_trials(self, learner: Learner) -> list[Trial]:
        return [one.trial for one in self.blend | self.outlook if one.learner is learner]

    def blend_picks(self) -> list[Pick]:
        """The running blend's members, the heaviest first."""
        members = sorted(self.blend, key=lambda member: -self.blend[member])
        return [Pick(member, len(member.fits), member.best_stage) for member in members]

    def blend_score(self) -> float:
        blended = sum(self.blend[pick.candidate] * pick.oof_at() for pick in self.blend_picks())
        return self.score(np.asarray(blended))

    def best_single(self) -> Candidate:
        return min(
            self.candidates.values(), key=lambda one: self.scorer.error_of(cast(float, one.trial.score))
        )

    def best_by_learner(self) -> dict[str, Candidate]:
        worst_first = sorted(self.candidates.values(), key=lambda candidate: -candidate.loss)
        return {candidate.learner.name: candidate for candidate in worst_first}

    def _blended(self, offered: Sequence[Candidate]) -> tuple[dict[Candidate, float], np.ndarray]:
        """The members' weights in the greedy blend, and its margins."""
        margins = np.stack([candidate.margins[candidate.best_stage] for candidate in offered])
        weights = greedy_weights(margins, self.weights, self.loss)
        return {
            one: weight for one, weight in zip(offered, weights, strict=True) if weight
        }, weights @ margins
