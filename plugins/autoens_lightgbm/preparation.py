"""What happens to the rows before boosting: generated features, the starting score, and binning."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import DenseEncoder, LinearMap, Params, Rows, State, TargetScale, Task
from autoens_features.generated import Generated
from autoens_lightgbm.bounds import Bounds

OPTIONS = {
    "linear_start": False,
    "encodings": "none",
    "arithmetic": False,
    "neighbours": False,
    "lookalikes": False,
    "log_target": False,
    "linear_leaves": False,
    "max_bin": 255,
}
BINNING = {
    "feature_pre_filter": False,
    "bin_construct_sample_cnt": 20_000,
    "data_random_seed": 0,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
FEWEST_BINS = 20
NATIVE_LEVELS = 32


@dataclass(frozen=True)
class Preparation:
    task: Task
    target: TargetScale
    generated: Generated
    dense: DenseEncoder | None = None
    linear: LinearMap | None = None
    bounds: Bounds | None = None
    """Only for linear leaves."""

    @classmethod
    def fit(cls, options: Params, train: Rows, valid: Rows | None) -> tuple[Preparation, Any, Any]:
        """The preparation, and the training and validation rows as LightGBM Datasets."""
        target = TargetScale.fit(train, log=options["log_target"])
        train, valid = target.apply(train), valid and target.apply(valid)
        generated, blocks = Generated.fit(options, train)
        self = cls(train.info.task, target, generated)
        if options["linear_start"]:
            dense = DenseEncoder.fit(train.X, train.info.levels)
            linear = LinearMap.fit(
                dense.transform(train.X), train.y, train.weights, train.info.outputs, penalty=10, steps=30
            )
            self = replace(self, dense=dense, linear=linear)
        features = np.hstack([train.X, *blocks], dtype=np.float32) if blocks else train.X
        if options["linear_leaves"]:
            bounds = Bounds.fit(features, train.info.categorical)
            self, features = replace(self, bounds=bounds), bounds.transform(features)
        binned = self._dataset(train, features, options["max_bin"])
        return self, binned, valid and self._dataset(valid, self.features(valid.X), reference=binned)

    def features(self, X: np.ndarray) -> np.ndarray:
        features = self.generated.extend(X)
        return self.bounds.transform(features) if self.bounds else features

    def start(self, X: np.ndarray) -> Any:
        """The scores that boosting adds to."""
        if not (self.linear and self.dense):
            return 0.0
        scores = self.linear.scores(self.dense.transform(X))
        return scores[:, 1:] - scores[:, :1] if self.task == "binary" else scores

    def objective(self, train: Rows) -> dict[str, Any]:
        if self.task == "regression":
            return (
                {"objective": "huber", "alpha": 0.2, "metric": "l1"}
                if train.info.loss == "absolute"
                else {"objective": "l2"}
            )
        return {
            "objective": self.task,
            "num_class": 1 if self.task == "binary" else train.info.outputs,
            "max_delta_step": 4,
        }

    def _dataset(self, rows: Rows, features: np.ndarray, max_bin: int = 255, reference: Any = None) -> Any:
        import lightgbm

        # Generated columns, and those of a short table, do as well with a quarter of the bins.
        fewer = min(max_bin, max(FEWEST_BINS, max_bin // 4))
        own = int(np.clip(len(rows) // 8, fewer, max_bin))
        bins = [own] * rows.info.columns + [fewer] * (features.shape[1] - rows.info.columns)
        # Splits on sets of many categories overfit, so where there are encodings, those speak for them.
        most_levels = NATIVE_LEVELS if "encodings" in self.generated.generators else np.inf
        params = {**BINNING, "max_bin_by_feature": bins, "linear_tree": bool(self.bounds)}
        return lightgbm.Dataset(
            features,
            rows.y,
            reference,
            weight=rows.weights,
            init_score=self.start(rows.X).squeeze() if self.linear and len(rows) > 1 else None,
            categorical_feature=[at for at in rows.info.categorical if rows.info.levels[at] <= most_levels],
            params=reference.params if reference else params,
        ).construct()

    def save(self) -> State:
        return {
            "task": self.task,
            "target": self.target.save(),
            "generators": self.generated.save(),
            "bounds": self.bounds and self.bounds.save(),
            "start": self.linear
            and self.dense
            and {"dense": self.dense.save(), "linear": self.linear.save()},
        }

    @classmethod
    def load(cls, state: State) -> Preparation:
        generated = Generated.load(state["generators"])
        bounds = Bounds(**state["bounds"]) if state["bounds"] else None
        self = cls(state["task"], TargetScale(**state["target"]), generated, bounds=bounds)
        start = state["start"]
        return (
            replace(self, dense=DenseEncoder(**start["dense"]), linear=LinearMap(**start["linear"]))
            if start
            else self
        )
