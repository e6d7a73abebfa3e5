"""The recipe study's search space: which members, with how many replicas and stages, under which combiner."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import optuna

from autoens.plugin import Combiner, Params
from autoens.search.library import Pick
from autoens.search.refits import Refits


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
    suggested: dict[str, Any]
    """The Optuna parameters that it came from."""

    def picks(self, shortlist: Sequence[Pick]) -> list[Pick]:
        return [choice.of(shortlist) for choice in self.choices]


class Designs:
    def __init__(self, shortlist: Sequence[Pick], combiners: Sequence[Combiner], refits: Refits) -> None:
        self._shortlist, self._refits = shortlist, refits
        self._combiners = {combiner.name: combiner for combiner in combiners}
        self._names = [f"trial{pick.candidate.trial.number}" for pick in shortlist]

    def suggest(self, trial: Any) -> Design:
        choices = []
        for place, (pick, name) in enumerate(zip(self._shortlist, self._names, strict=True)):
            used = trial.suggest_categorical(f"{name}.use", [True, False])
            replicas = trial.suggest_int(f"{name}.replicas", 1, pick.replicas)
            stage = trial.suggest_int(f"{name}.stage", 0, len(pick.candidate.stages) - 1)
            if used:
                choices.append(Choice(place, pick.replicas - replicas, stage - pick.stage))
        choices = self._within_latency(choices or [Choice(0)])
        combiner = self._combiners[trial.suggest_categorical("combiner", list(self._combiners))]
        names = [self._names[choice.place] for choice in choices]
        params = combiner.space(trial, names) if combiner.space else {}
        return Design(tuple(choices), combiner, params, dict(trial.params))

    def cut_to(self, design: Design, picks: Collection[Pick]) -> Design:
        """The design again, with no other members than these, under the latency limit as it now stands."""
        kept = {choice.place for choice in design.choices if choice.of(self._shortlist) in picks}
        uses = {f"{name}.use": place in kept for place, name in enumerate(self._names)}
        return self.suggest(optuna.trial.FixedTrial(design.suggested | uses))

    def openings(self) -> list[dict[str, Any]]:
        """The two likeliest combiners on the whole shortlist, the best single member, then variations."""
        ranked = sorted(self._combiners.values(), key=lambda combiner: -combiner.priority)
        everyone = range(len(self._shortlist))
        best_single = min(everyone, key=lambda place: self._shortlist[place].candidate.loss)
        openings = [self._opening(combiner, everyone) for combiner in ranked[:2]]
        openings += [self._opening(ranked[0], [best_single])]
        for places, later_stage in ((everyone, 1), (everyone[:6], 0), (everyone[:3], 0)):
            openings += [self._opening(combiner, places, later_stage) for combiner in ranked[:2]]
        openings += [self._opening(combiner, everyone[:4]) for combiner in ranked[2:]]
        return [params for index, params in enumerate(openings) if params not in openings[:index]]

    def describe(self, design: Design) -> dict[str, Any]:
        picks = design.picks(self._shortlist)
        return {
            "combiner": design.combiner.name,
            "members": [pick.candidate.trial.number for pick in picks],
            "bag_counts": [pick.bag_count for pick in picks],
            "boost_rounds": [pick.boost_rounds for pick in picks],
            **design.params,
        }

    def _opening(self, combiner: Combiner, places: Sequence[int], later_stage: int = 0) -> dict[str, Any]:
        params: dict[str, Any] = {"combiner": combiner.name, **combiner.opening}
        for place, name in enumerate(self._names):
            pick = Choice(place, later_stage=later_stage).of(self._shortlist)
            params |= {
                f"{name}.use": place in places,
                f"{name}.replicas": pick.replicas,
                f"{name}.stage": pick.stage,
            }
        return params

    def _within_latency(self, choices: list[Choice]) -> list[Choice]:
        if not (limit := self._refits.latency):
            return choices
        # The best comes first, in case there is time for no other.
        best = min(choices, key=lambda choice: self._shortlist[choice.place].candidate.loss)
        choices = sorted(choices, key=lambda choice: choice != best)
        picks = [choice.of(self._shortlist) for choice in choices]
        seconds_each = [self._refits.row_seconds(pick) / pick.replicas for pick in picks]
        granted = limit.ration([pick.replicas for pick in picks], seconds_each)
        kept = [
            replace(choice, fewer_replicas=self._shortlist[choice.place].replicas - replicas)
            for choice, replicas in zip(choices, granted, strict=True)
            if replicas
        ]
        return sorted(kept, key=lambda choice: choice.place)
