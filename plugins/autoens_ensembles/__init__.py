"""The classic ensemble methods: wrappers over any learner, voting and stacking."""

from autoens.plugin import Combiner, Wrapper, hookimpl
from autoens_ensembles import bagging, boosting, selection, stacking, voting


@hookimpl
def autoens_wrappers() -> list[Wrapper]:
    return [
        Wrapper("bag", bagging.wrap),
        Wrapper("boost", boosting.wrap, automatic=True),
        Wrapper("select", selection.wrap),
    ]


@hookimpl
def autoens_combiners() -> list[Combiner]:
    return [voting.VOTE, voting.SOFT_VOTE, voting.WEIGHTED_VOTE, stacking.STACK]
