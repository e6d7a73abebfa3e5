"""The hooks that a plugin module may implement. Each only returns a list of records."""

import pluggy

from autoens.plugin.records import Combiner, Learner, Metric, Wrapper

hookspec = pluggy.HookspecMarker("autoens")
hookimpl = pluggy.HookimplMarker("autoens")


@hookspec
def autoens_learners() -> list[Learner]:
    """The learners that this plugin offers."""
    return []


@hookspec
def autoens_wrappers() -> list[Wrapper]:
    """Ways to make a new learner from any other, such as bagging."""
    return []


@hookspec
def autoens_combiners() -> list[Combiner]:
    """Ways to blend the members' predictions."""
    return []


@hookspec
def autoens_metrics() -> list[Metric]:
    """Ways to score predictions."""
    return []
