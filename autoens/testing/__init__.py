"""The plugin contract as checks. Each raises AssertionError, saying what is wrong and how to put it right."""

from autoens.testing.combiners import check_combiner
from autoens.testing.learners import check_learner
from autoens.testing.metrics import check_metric

__all__ = ["check_combiner", "check_learner", "check_metric"]
