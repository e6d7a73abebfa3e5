"""Gives a learner of the dense view two more searched parameters: `generated` and `scaling`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import Context, Learner, Model, Params, Rows, State, TableInfo, read_settings
from autoens_features.recast import GENERATED, Options, Recast
from autoens_features.scalings import SCALINGS

if TYPE_CHECKING:
    from optuna import Trial

PLAIN = asdict(Options())
MOST_ROWS, MOST_COLUMNS = 100_000, 200
"""On a larger table, the options cost more than they give."""
ADDED_COLUMNS = {"none": 0, "neighbours": 12, "lookalikes": 18}
SECONDS_PER_ROW = {"none": 0.0, "neighbours": 1.5e-5, "lookalikes": 3.5e-5}


@dataclass(frozen=True)
class RecastModel:
    recast: Recast
    model: Any

    @property
    def stages(self) -> int:
        return self.model.stages

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(self.recast.transform(X))

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        return self.model.predict_stages(self.recast.transform(X), counts)

    def prefix(self, count: int) -> RecastModel:
        return replace(self, model=self.model.prefix(count))

    def save(self) -> State:
        return {"recast": self.recast.save(), **self.model.save()}


def with_recasting(base: Learner) -> Learner:
    def fit(params: Params, train: Rows, context: Context) -> Model:
        options, own = _split(params)
        if options == Options():
            return base.fit(own, train, context)
        log_target = bool(own.get("log_target"))

        def prepare() -> tuple[Recast, Rows, Rows | None]:
            recast, rows = Recast.fit(options, train, log_target=log_target)
            return recast, rows, context.valid and recast.apply(context.valid)

        recast, rows, valid = context.cache((options, log_target), prepare)
        return RecastModel(recast, base.fit(own, rows, replace(context, valid=valid)))

    def load(state: State) -> Model:
        model = base.restore({name: value for name, value in state.items() if name != "recast"})
        return RecastModel(Recast.load(state["recast"]), model) if "recast" in state else model

    def space(trial: Trial, info: TableInfo) -> Params:
        assert base.space
        options = {name: trial.suggest_categorical(name, choices) for name, choices in _offered(info).items()}
        return {**options, **base.space(trial, info)}

    def openings(info: TableInfo) -> list[Params]:
        return [{**{name: PLAIN[name] for name in _offered(info)}, **own} for own in base.openings(info)]

    def cost(params: Params, info: TableInfo) -> float:
        assert base.cost
        options, own = _split(params)
        wider = replace(info, levels=info.levels + (0,) * ADDED_COLUMNS[options.generated])
        return base.cost(own, wider) + SECONDS_PER_ROW[options.generated] * info.rows

    return replace(base, fit=fit, load=load, space=space, openings=openings, cost=cost, holds_rows=True)


def _offered(info: TableInfo) -> dict[str, list[str]]:
    if info.rows > MOST_ROWS or info.columns > MOST_COLUMNS:
        return {}
    return {"generated": list(GENERATED), "scaling": [PLAIN["scaling"], *SCALINGS]}


def _split(params: Params) -> tuple[Options, Params]:
    options = read_settings(Options, {name: params[name] for name in PLAIN if name in params})
    return options, {name: value for name, value in params.items() if name not in PLAIN}
