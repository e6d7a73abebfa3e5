"""What every wrapper does with its base learner."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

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
    pack_states,
    stage_grid,
    unpack_states,
)

if TYPE_CHECKING:
    from optuna import Trial


def derive(
    base: Learner,
    name: str,
    own_space: Callable[[Trial, TableInfo], Params],
    own_opening: Params,
    fits: Callable[[Params], float],
    **traits: Any,
) -> Learner:
    """A learner with the traits of `base`, whose own parameters start with `name` and an underscore.

    `fits(params)` is roughly how many times it fits the base.
    """

    def space(trial: Trial, info: TableInfo) -> Params:
        return {**(base.space(trial, info) if base.space else {}), **own_space(trial, info)}

    def cost(params: Params, info: TableInfo) -> float:
        assert base.cost
        return fits(params) * base.cost(split_params(base, name, params)[1], info)

    inherited: dict[str, Any] = {
        "name": f"{name}({base.name})",
        "space": space,
        "openings": lambda info: [{**opening, **own_opening} for opening in base.openings(info)],
        "cost": cost if base.cost else None,
        "fixed": {key: value for key, value in base.fixed.items() if not key.startswith(f"{name}_")},
        # An ensemble of weak learners is not weak.
        "priority": lambda info: max(base.priority(info), 0.5),
        "weights": True,
        "student": None,
        "opt_in": True,
    }
    return replace(base, **inherited | traits)


def split_params(base: Learner, name: str, params: Params) -> tuple[Params, Params]:
    """The parameters of the wrapper `name`, and those of its base."""
    own = {key: value for key, value in params.items() if key.startswith(f"{name}_")}
    return own, {**base.fixed, **{key: value for key, value in params.items() if key not in own}}


def chooses_stages(base: Learner, params: Params) -> bool:
    """Whether the base needs validation rows to find its number of stages."""
    return base.stages is not None and not params.get(base.stages)


def fit_member(base: Learner, params: Params, train: Rows, context: Context) -> Model:
    """One finished model of the base. A staged one is cut at its best stage, unless its count is fixed."""
    if not base.weights:
        train = train.without_weights(context.seed)
    if not chooses_stages(base, params):
        return base.fit(
            params, train, replace(context, stages=params[base.stages]) if base.stages else context
        )
    valid = context.valid
    if valid is None:
        train, valid = train.hold_out(context.seed)
    model: Any = base.fit(params, train, replace(context, valid=valid))
    counts = stage_grid(model.stages)
    losses = [loss_on(valid, predicted) for predicted in model.predict_stages(valid.X, counts)]
    return model.prefix(counts[int(np.argmin(losses))])


def save_members(base: Learner, members: Sequence[Model]) -> State:
    return pack_states([base.state_of(member) for member in members])


def load_members(base: Learner, packed: State) -> list[Model]:
    return [base.restore(state) for state in unpack_states(packed)]
