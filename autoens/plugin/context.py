"""What a learner knows about the fit that it is asked for."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin.rows import Rows


def _build_afresh[T](key: Hashable, build: Callable[[], T]) -> T:
    return build()


@dataclass(frozen=True)
class Context:
    valid: Rows | None = None
    """Rows for deciding when to stop, and for nothing else. None in a refit on all rows."""
    seed: int = 0
    threads: int = 1
    deadline: float = math.inf
    """When to hand back the model so far, on the `time.monotonic` clock."""
    stages: int | None = None
    """If set, a staged learner trains this many stages and does not stop on validation loss."""
    cache: Callable[[Hashable, Callable[[], Any]], Any] = _build_afresh
    """`cache(key, build)` keeps a value for later fits of this learner on the same rows."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def stopper(self, patience: float, most: int) -> Stopper:
        """A rule for a training loop of at most `most` stages."""
        return Stopper(math.inf if self.stages else patience, self.stages or most, self.deadline)

    def for_base(self, index: int, valid: Rows | None = None) -> Context:
        """The context for a wrapper's `index`th fit of its base learner, on rows of its own making."""
        seed = int(np.random.SeedSequence([self.seed, index]).generate_state(1)[0] >> 1)
        return replace(self, valid=valid, seed=seed, stages=None, cache=_build_afresh)


@dataclass
class Stopper:
    patience: float
    most: int
    deadline: float
    best_stage: int = 0
    best_loss: float = math.inf

    def should_stop(self, stage: int, loss: float | None = None) -> bool:
        """Ask after finishing `stage` (counted from 1), with the validation loss if it was measured."""
        if loss is not None and loss < self.best_loss:
            self.best_stage, self.best_loss = stage, loss
        stalled = loss is not None and stage - self.best_stage >= self.patience
        return stalled or stage >= self.most or time.monotonic() >= self.deadline


def stage_grid(last: int) -> list[int]:
    """The stage counts at which predictions are kept: 1, 2, 3, 4, 6, 8, 11, 16 and so on, then `last`."""
    powers = (round(2 ** (step / 2)) for step in range(2 * last.bit_length()))
    return sorted({count for count in powers if count < last} | {last})
