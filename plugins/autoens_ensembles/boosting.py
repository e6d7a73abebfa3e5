"""Boosting: one learner is fitted again and again, each time to what the earlier fits got wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count as count_from
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    Model,
    Params,
    Rows,
    State,
    TableInfo,
    loss_on,
    read_settings,
    softmax,
)
from autoens_ensembles import rounds, wrapping
from autoens_ensembles.votes import as_votes

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROUNDS = 200
PATIENCE = 10
# AdaBoost's own probabilities run to 0 and 1 as rounds are added. Its vote is therefore scaled down
# until the noise in it, were the members independent, is at most this many log-odds.
MOST_VOTE_NOISE = 2.5


@dataclass(frozen=True)
class Settings:
    boost_method: Literal["auto", "reweight", "residuals"] = "auto"
    """By default classes are reweighted, and regression fits residuals."""
    boost_rate: float = 0.5


@dataclass(frozen=True)
class Boosted:
    """A sum of rounds. A round has one member, or one for each class if it fits their residuals."""

    base: Learner
    reweighted: bool
    outputs: int
    members: list[Model]
    steps: list[float]
    """The weight of each round."""

    @property
    def stages(self) -> int:
        return len(self.steps)

    @property
    def _width(self) -> int:
        return len(self.members) // self.stages

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: Any, counts: Sequence[int]) -> list[np.ndarray]:
        total, predictions = np.zeros(()), []
        for done, count in zip([0, *counts], counts, strict=False):
            total = sum((self.contribution(stage, X) for stage in range(done, count)), total)
            predictions.append(self.from_total(total, count))
        return predictions

    def contribution(self, stage: int, X: Any) -> np.ndarray:
        members = self.members[stage * self._width : (stage + 1) * self._width]
        if not self.reweighted:
            return self.steps[stage] * rounds.residual_scores(members, X, self.outputs)
        predicted = members[0].predict(X)
        return self.steps[stage] * (predicted if self.outputs == 1 else as_votes(predicted))

    def from_total(self, total: np.ndarray, count: int) -> np.ndarray:
        """The prediction from the summed contributions of the first `count` rounds."""
        if not self.reweighted:
            return total if self.outputs == 1 else softmax(total)
        if self.outputs == 1:
            return total / sum(self.steps[:count])
        return softmax(total / max(1.0, float(np.linalg.norm(self.steps[:count])) / MOST_VOTE_NOISE))

    def prefix(self, count: int) -> Boosted:
        return replace(self, members=self.members[: count * self._width], steps=self.steps[:count])

    def save(self) -> State:
        members = wrapping.save_members(self.base, self.members)
        return {
            "reweighted": self.reweighted,
            "outputs": self.outputs,
            "members": members,
            "steps": self.steps,
        }

    @classmethod
    def load(cls, base: Learner, state: State) -> Boosted:
        return cls(base, **state | {"members": wrapping.load_members(base, state["members"])})


def fit(base: Learner, params: Params, train: Rows, context: Context) -> Boosted:
    own, base_params = wrapping.split_params(base, "boost", params)
    settings = read_settings(Settings, own)
    method, regression = settings.boost_method, train.info.task == "regression"
    reweighted = method == "reweight" or (method == "auto" and not regression)
    if not reweighted and "regression" not in base.tasks:
        raise ValueError(
            f"'{base.name}' cannot fit residuals, which are numbers. Use boost_method='reweight'."
        )
    context = replace(context, stages=context.stages or own.get("boost_rounds"))
    stopper, valid = context.stopper(PATIENCE, MOST_ROUNDS), None if context.stages else context.valid
    fit_numbers = count_from()

    def fit_base(rows: Rows) -> Model:
        return wrapping.fit_member(base, base_params, rows, context.for_base(next(fit_numbers)))

    if reweighted:
        coming = rounds.by_reweighting(fit_base, train, settings.boost_rate, context.seed)
    else:
        coming = rounds.by_residuals(fit_base, train, settings.boost_rate)
    model, valid_total, loss = Boosted(base, reweighted, train.info.outputs, [], []), np.zeros(()), None
    for members, step in coming:
        model.members.extend(members)
        model.steps.append(step)
        if valid is not None:
            valid_total = valid_total + model.contribution(model.stages - 1, valid.X)
            loss = loss_on(valid, model.from_total(valid_total, model.stages))
        if stopper.should_stop(model.stages, loss):
            break
    return model


def space(trial: Trial, info: TableInfo) -> Params:
    return {"boost_rate": trial.suggest_float("boost_rate", 0.1, 1.0, log=True)}


def wrap(base: Learner) -> Learner:
    return wrapping.derive(
        base,
        "boost",
        space,
        {"boost_rate": Settings.boost_rate},
        fits=lambda params: params.get("boost_rounds", 2 * PATIENCE),
        fit=partial(fit, base),
        load=partial(Boosted.load, base),
        stages="boost_rounds",
    )
