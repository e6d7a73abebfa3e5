"""Learners that need PyTorch, from the `torch` extra."""

from autoens.plugin import Learner, hookimpl
from autoens_torch import rnn


@hookimpl
def autoens_learners() -> list[Learner]:
    return [rnn.LEARNER]
