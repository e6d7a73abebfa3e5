"""`feature_mlp`: the net, on the table's own columns and generated ones."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from autoens.plugin import (
    FEW_ROWS,
    ONE_HOT_LEVELS,
    Context,
    DenseEncoder,
    Learner,
    Params,
    Rows,
    State,
    TableInfo,
    TargetScale,
)
from autoens_features.encodings import Encodings
from autoens_features.generated import Generated
from autoens_features.steps import Step, after, is_modest

MOST_CELLS = 20_000_000
"""Each fit makes a dense copy of its own."""


@dataclass(frozen=True)
class Options:
    proportions: Literal["ratios", "products", "none"] = "ratios"
    neighbours: bool = False
    lookalikes: bool = False
    encodings: Literal["none", "singles", "crosses"] = "none"


@dataclass(frozen=True)
class Features:
    generated: Generated
    dense: DenseEncoder

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.dense.transform(self.generated.extend(X))

    def save(self) -> State:
        return {"generated": self.generated.save(), "dense": self.dense.save()}

    @classmethod
    def load(cls, state: State) -> Features:
        return cls(Generated.load(state["generated"]), DenseEncoder(**state["dense"]))


def _fit(options: Options, params: Params, train: Rows, context: Context) -> tuple[Features, np.ndarray]:
    log_target = bool(params.get("log_target"))
    generated, blocks = context.cache(
        (options, log_target),
        lambda: Generated.fit(asdict(options), TargetScale.fit(train, log=log_target).apply(train)),
    )
    X = np.hstack([train.X, *blocks], dtype=np.float32)
    dense = DenseEncoder.fit(X, train.info.levels + (0,) * (X.shape[1] - train.info.columns))
    return Features(generated, dense), dense.transform(X)


def _dense_width(info: TableInfo) -> int:
    return sum(min(max(levels, 1), ONE_HOT_LEVELS) for levels in info.levels)


def _priority(info: TableInfo) -> float:
    return 0.5 if is_modest(info) and info.rows * _dense_width(info) <= MOST_CELLS else 0.01


def _offered(info: TableInfo) -> dict[str, list[Any]]:
    encodings = {"encodings": Encodings.choices(info)}
    if info.columns - len(info.categorical) < 2:
        return encodings
    nearby = {"neighbours": [False, True], "lookalikes": [False, True]} if is_modest(info) else {}
    return {"proportions": ["ratios", "products", "none"], **nearby, **encodings}


def with_features(mlp: Learner) -> Learner:
    step = Step("features", Options, _offered, _fit, Features.load)
    learner = after(step, mlp)

    def openings(info: TableInfo) -> list[Params]:
        base = {**learner.openings(info)[0], "depth": 2}
        if info.rows < FEW_ROWS:
            base |= {"decay": 0.3 if info.task == "regression" else 1.5}
            changes: list[Params] = [
                {"bins": 96, "width": 128},
                {"bins": 16, "width": 64, "proportions": "products"},
            ]
        else:
            encodings = "crosses" if len(info.categorical) > max(1, info.columns / 2) else "singles"
            changes = [{"bins": 0, "neighbours": True, "lookalikes": True, "encodings": encodings}]
        return [{name: change.get(name, value) for name, value in base.items()} for change in changes]

    def cost(params: Params, info: TableInfo) -> float:
        assert learner.cost
        options, _ = step.split(params)
        columns = _dense_width(info) + {"none": 0, "ratios": 15, "products": 30}[options.proportions]
        columns += {"none": 0, "singles": 10, "crosses": 120}[options.encodings]
        nearby = options.neighbours + options.lookalikes
        return (
            learner.cost(params, replace(info, levels=(0,) * (columns + 7 * nearby)))
            + 2e-5 * nearby * info.rows
        )

    return replace(
        learner,
        name="feature_mlp",
        view="native",
        requires=("lightgbm",),
        openings=openings,
        cost=cost,
        priority=_priority,
        holds_rows=True,
        student=None,
    )
