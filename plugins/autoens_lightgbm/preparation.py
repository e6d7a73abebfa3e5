"""What happens to the rows before boosting: generated features, the starting score, and binning."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import DenseEncoder, LinearMap, Params, Rows, State, TargetScale, Task
from autoens_lightgbm.arithmetic import Arithmetic
from autoens_lightgbm.bounds import Bounds
from autoens_lightgbm.encodings import Encodings
from autoens_lightgbm.lookalikes import Lookalikes
from autoens_lightgbm.neighbours import Neighbours
from autoens_lightgbm.probe import Probe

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
GENERATORS: dict[str, Any] = {
    "encodings": Encodings,
    "arithmetic": Arithmetic,
    "neighbours": Neighbours,
    "lookalikes": Lookalikes,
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
PROBE_ROWS = 6_000


@dataclass(frozen=True)
class Preparation:
    task: Task
    target: TargetScale
    generators: dict[str, Any]
    dense: DenseEncoder | None = None
    linear: LinearMap | None = None
    bounds: Bounds | None = None
    """Only for linear leaves."""

    @classmethod
    def fit(cls, options: Params, train: Rows, valid: Rows | None) -> tuple[Preparation, Any, Any]:
        """The preparation, and the training and validation rows as LightGBM Datasets."""
        self = cls(train.info.task, TargetScale.fit(train, log=options["log_target"]), {})
        train, valid = self._scaled(train), valid and self._scaled(valid)
        blocks = [train.X]
        if wanted := [name for name in GENERATORS if options[name] != OPTIONS[name]]:
            probe = self._probe(train)
            for name in wanted:
                if made := GENERATORS[name].fit(probe, options[name]):
                    self.generators[name], block = made
                    blocks.append(block)
        if options["linear_start"]:
            dense = DenseEncoder.fit(train.X, train.info.levels)
            linear = LinearMap.fit(
                dense.transform(train.X), train.y, train.weights, train.info.outputs, penalty=10, steps=30
            )
            self = replace(self, dense=dense, linear=linear)
        features = np.hstack(blocks, dtype=np.float32) if blocks[1:] else train.X
        if options["linear_leaves"]:
            bounds = Bounds.fit(features, train.info.categorical)
            self, features = replace(self, bounds=bounds), bounds.transform(features)
        binned = self._dataset(train, features, options["max_bin"])
        return self, binned, valid and self._dataset(valid, self.features(valid.X), reference=binned)

    def features(self, X: np.ndarray) -> np.ndarray:
        generated = [generator.transform(X) for generator in self.generators.values()]
        features = np.concatenate([X, *generated], axis=1, dtype=np.float32) if generated else X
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

    def _scaled(self, rows: Rows) -> Rows:
        return replace(rows, y=self.target.forward(rows.y)) if self.task == "regression" else rows

    def _dataset(self, rows: Rows, features: np.ndarray, max_bin: int = 255, reference: Any = None) -> Any:
        import lightgbm

        # Generated columns, and those of a short table, do as well with a quarter of the bins.
        fewer = min(max_bin, max(FEWEST_BINS, max_bin // 4))
        own = int(np.clip(len(rows) // 8, fewer, max_bin))
        bins = [own] * rows.info.columns + [fewer] * (features.shape[1] - rows.info.columns)
        # Splits on sets of many categories overfit, so where there are encodings, those speak for them.
        most_levels = NATIVE_LEVELS if "encodings" in self.generators else np.inf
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

    def _probe(self, train: Rows) -> Probe:
        import lightgbm

        sample = train.sample(PROBE_ROWS / len(train), seed=0) if len(train) > PROBE_ROWS else train
        params = {
            **BINNING,
            **self.objective(train),
            "num_leaves": 16,
            "learning_rate": 0.3,
            "feature_fraction": 0.6,
        }
        booster = lightgbm.Booster(params, self._dataset(sample, sample.X))
        for _ in range(max(3, 20 // booster.num_model_per_iteration())):
            booster.update()
        return Probe(train, booster.feature_importance("gain"))

    def save(self) -> State:
        return {
            "task": self.task,
            "target": self.target.save(),
            "generators": {name: generator.save() for name, generator in self.generators.items()},
            "bounds": self.bounds and self.bounds.save(),
            "start": self.linear
            and self.dense
            and {"dense": self.dense.save(), "linear": self.linear.save()},
        }

    @classmethod
    def load(cls, state: State) -> Preparation:
        generators = {name: GENERATORS[name](**fields) for name, fields in state["generators"].items()}
        bounds = Bounds(**state["bounds"]) if state["bounds"] else None
        self = cls(state["task"], TargetScale(**state["target"]), generators, bounds=bounds)
        start = state["start"]
        return (
            replace(self, dense=DenseEncoder(**start["dense"]), linear=LinearMap(**start["linear"]))
            if start
            else self
        )
