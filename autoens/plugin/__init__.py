"""Everything that a plugin imports from autoens."""

from autoens.plugin.blending import LinearBlend, Loss, greedy_weights, log_probabilities, loss_on, softmax
from autoens.plugin.context import Context, Stopper, stage_grid
from autoens.plugin.encoding import ONE_HOT_LEVELS, DenseEncoder, TargetScale
from autoens.plugin.hooks import hookimpl
from autoens.plugin.linear_map import LinearMap
from autoens.plugin.newton import logit_weights, nonnegative_minimum
from autoens.plugin.packing import pack_states, unpack_states
from autoens.plugin.records import (
    Blend,
    Combiner,
    Learner,
    Metric,
    Model,
    Params,
    StagedModel,
    State,
    Wrapper,
    fields_of,
)
from autoens.plugin.rows import CLASSIFICATION, FEW_ROWS, TASKS, Rows, TableInfo, Task
from autoens.plugin.settings import read_settings
from autoens.plugin.sklearn import from_sklearn
from autoens.plugin.splits import Splits

__all__ = [
    "CLASSIFICATION",
    "FEW_ROWS",
    "ONE_HOT_LEVELS",
    "TASKS",
    "Blend",
    "Combiner",
    "Context",
    "DenseEncoder",
    "Learner",
    "LinearBlend",
    "LinearMap",
    "Loss",
    "Metric",
    "Model",
    "Params",
    "Rows",
    "Splits",
    "StagedModel",
    "State",
    "Stopper",
    "TableInfo",
    "TargetScale",
    "Task",
    "Wrapper",
    "fields_of",
    "from_sklearn",
    "greedy_weights",
    "hookimpl",
    "log_probabilities",
    "logit_weights",
    "loss_on",
    "nonnegative_minimum",
    "pack_states",
    "read_settings",
    "softmax",
    "stage_grid",
    "unpack_states",
]
