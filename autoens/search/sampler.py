"""Optuna's TPE, kept near configurations that are known to work.

A learner gets a few dozen trials, and TPE alone spends about that many on finding the good region.
"""

from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

RANDOM_TRIALS = 2
KEPT_SHARE = 0.6


class NearbySampler(optuna.samplers.TPESampler):
    """A trial keeps some parameters of one of the `centres`, if there are any. TPE picks the rest."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS)
        self.centres: list[dict[str, Any]] = []
        self.at_random = 0
        """How many parameters are left to chance."""
        self._order, self._chance = np.random.default_rng(seed), optuna.samplers.RandomSampler(seed % 2**32)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        params = super().sample_relative(study, trial, search_space)
        centre = self.centres[self._order.integers(len(self.centres))] if self.centres else {}
        names = sorted(search_space, key=lambda name: self._order.random())
        params |= {name: centre[name] for name in names[: int(KEPT_SHARE * len(names))] if name in centre}
        for name in names[::-1][: self.at_random]:
            params[name] = self._chance.sample_independent(study, trial, name, search_space[name])
        return params
