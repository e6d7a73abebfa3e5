"""Bagging: the mean or the vote of one learner's fits on random samples of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import Context, Learner, Model, Params, Rows, State, TableInfo, loss_on, read_settings
from autoens_ensembles import wrapping
from autoens_ensembles.votes import as_votes

if TYPE_CHECKING:
    from optuna import Trial

MOST_MEMBERS = 100
PATIENCE = 12
# With a smaller share of the rows out of the bag, they are too few to stop a member on.
LEAST_OUT_OF_BAG = 0.1


@dataclass(frozen=True)
class Settings:
    bag_sampling: Literal["bootstrap", "subset", "all"] = "bootstrap"
    bag_size: int | float | None = None
    """A number of rows, or as a float their share. By default 1.0 for a bootstrap and 0.5 for a subset."""
    bag_combine: Literal["mean", "vote"] = "mean"

    def fraction(self, rows: int) -> float:
        if self.bag_size is None:
            return 1.0 if self.bag_sampling == "bootstrap" else 0.5
        if self.bag_size <= 0:
            raise ValueError(f"Parameter 'bag_size' must be above 0, not {self.bag_size}.")
        return self.bag_size if isinstance(self.bag_size, float) else self.bag_size / rows


@dataclass(frozen=True)
class Bag:
    base: Learner
    members: list[Model]
    voting: bool

    @property
    def stages(self) -> int:
        return len(self.members)

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: Any, counts: Sequence[int]) -> list[np.ndarray]:
        total, predictions = np.zeros(()), []
        for done, count in zip([0, *counts], counts, strict=False):
            total = sum((self.ballot(member, X) for member in self.members[done:count]), total)
            predictions.append(total / count)
        return predictions

    def member_predictions(self, X: Any) -> np.ndarray:
        """Members x rows x outputs, for comparing the average member with the ensemble."""
        return np.array([member.predict(X) for member in self.members])

    def ballot(self, member: Model, X: Any) -> np.ndarray:
        predicted = member.predict(X)
        return as_votes(predicted) if self.voting else predicted

    def prefix(self, count: int) -> Bag:
        return replace(self, members=self.members[:count])

    def save(self) -> State:
        return {"members": wrapping.save_members(self.base, self.members), "voting": self.voting}

    @classmethod
    def load(cls, base: Learner, state: State) -> Bag:
        return cls(base, wrapping.load_members(base, state["members"]), state["voting"])


def fit(base: Learner, params: Params, train: Rows, context: Context) -> Bag:
    own, base_params = wrapping.split_params(base, "bag", params)
    settings = read_settings(Settings, own)
    context = replace(context, stages=context.stages or own.get("bag_count"))
    stopper, valid = context.stopper(PATIENCE, MOST_MEMBERS), None if context.stages else context.valid
    if train.weights is not None:  # Otherwise a small sample could have no weight at all.
        train = train.take(np.flatnonzero(train.weights))
    bag = Bag(base, [], voting=settings.bag_combine == "vote" and train.info.task != "regression")
    valid_total, loss = np.zeros(()), None
    while True:
        bag.members.append(
            _fit_member(base, base_params, settings, train, context.for_base(bag.stages, context.valid))
        )
        if valid is not None:
            valid_total = valid_total + bag.ballot(bag.members[-1], valid.X)
            loss = loss_on(valid, valid_total / bag.stages)
        if stopper.should_stop(bag.stages, loss):
            return bag


def _fit_member(base: Learner, params: Params, settings: Settings, train: Rows, context: Context) -> Model:
    if settings.bag_sampling == "all":
        return wrapping.fit_member(base, params, train, context)
    fraction, bootstrap = settings.fraction(len(train)), settings.bag_sampling == "bootstrap"
    if wrapping.chooses_stages(base, params):
        # Stopping out of the bag keeps the fold's own rows unseen, and works in a refit too.
        out_of_bag = train.draws(fraction, context.seed, bootstrap=bootstrap) == 0
        if out_of_bag.mean() >= LEAST_OUT_OF_BAG:
            context = replace(context, valid=train.take(np.flatnonzero(out_of_bag)))
    return wrapping.fit_member(
        base, params, train.sample(fraction, context.seed, bootstrap=bootstrap), context
    )


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "bag_sampling": trial.suggest_categorical("bag_sampling", ["bootstrap", "subset"]),
        "bag_size": trial.suggest_float("bag_size", 0.3, 1.0),
    }


def wrap(base: Learner) -> Learner:
    return wrapping.derive(
        base,
        "bag",
        space,
        {"bag_sampling": "bootstrap"},
        fits=lambda params: params.get("bag_count", MOST_MEMBERS / 2),
        fit=partial(fit, base),
        load=partial(Bag.load, base),
        stages="bag_count",
        randomised=True,
    )
