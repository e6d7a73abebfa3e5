"""Optuna's TPE, kept near configurations that are known to work.

A learner gets a few dozen trials, and TPE alone spends about that many on finding the good region.
"""

from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

RANDOM_TRIALS = 2
KEPT_SHARE = 0.6
MOST_SWITCHES = 12


class NearbySampler(optuna.samplers.TPESampler):
    """A trial keeps some parameters of one of the `centres`, if there are any. TPE picks the rest.

    A choice often matters more than any number does, and TPE seldom changes one. So the first trials
    each switch one choice of the best trial so far.
    """

    def __init__(self, seed: int) -> None:
        super().__init__(seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS)
        self.centres: list[dict[str, Any]] = []
        self.at_random = 0
        """How many parameters are left to chance."""
        self._switches: list[dict[str, Any]] = []
        self._order, self._chance = np.random.default_rng(seed), optuna.samplers.RandomSampler(seed % 2**32)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if self.centres and (switch := self._next_switch(study, search_space)):
            self._switches.append(switch)
            return {name: value for name, value in study.best_params.items() if name in search_space} | switch
        params = super().sample_relative(study, trial, search_space)
        centre = self.centres[self._order.integers(len(self.centres))] if self.centres else {}
        names = sorted(search_space, key=lambda name: self._order.random())
        params |= {name: centre[name] for name in names[: int(KEPT_SHARE * len(names))] if name in centre}
        for name in names[::-1][: self.at_random]:
            params[name] = self._chance.sample_independent(study, trial, name, search_space[name])
        return params

    def _next_switch(self, study: optuna.Study, search_space: dict[str, BaseDistribution]) -> dict[str, Any]:
        """Choices that no trial has made come first, and then those that are early in their lists."""
        if len(self._switches) >= MOST_SWITCHES or not search_space:
            return {}
        trials = study.get_trials(deepcopy=False)
        ranked = [
            ((any(trial.params.get(name) == choice for trial in trials), place), {name: choice})
            for name, best in study.best_params.items()
            if isinstance(distribution := search_space.get(name), CategoricalDistribution)
            for place, choice in enumerate(distribution.choices)
            if choice != best and {name: choice} not in self._switches
        ]
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else {}
