"""Trains a booster and predicts with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import Context, Params, Rows, State, softmax
from autoens_lightgbm.preparation import OPTIONS, Preparation

DEFAULTS: dict[str, Any] = {
    "learning_rate": 0.07,
    "num_leaves": 24,
    "min_data_in_leaf": 8,
    "feature_fraction": 0.5,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 1.0,
    "extra_trees": False,
    "min_data_per_group": 20,
    "max_cat_to_onehot": 8,
    **OPTIONS,
}
MOST_ROUNDS = 10_000
ROUNDS_PER_CHECK = 5


@dataclass(frozen=True)
class LightGBMModel:
    booster: Any
    text: bytes
    """The booster as LightGBM writes it. That is slow, so it is done once, and `stages` cuts it short."""
    stages: int
    preparation: Preparation

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        features, scores = self.preparation.features(X), self.preparation.start(X)
        predictions = []
        for done, count in zip([0, *counts], counts, strict=False):
            if count > done and done < self.booster.current_iteration():
                added = self.booster.predict(features, done, count - done, raw_score=True, num_threads=1)
                scores = scores + added.reshape(len(X), -1)
            predictions.append(self._outputs(scores))
        return predictions

    def _outputs(self, scores: np.ndarray) -> np.ndarray:
        if self.preparation.task == "regression":
            return self.preparation.target.inverse(scores)
        return softmax(
            np.hstack([np.zeros_like(scores), scores]) if self.preparation.task == "binary" else scores
        )

    def prefix(self, count: int) -> LightGBMModel:
        return replace(self, stages=count)

    def save(self) -> State:
        return {"text": self.text, "stages": self.stages, "preparation": self.preparation.save()}

    @classmethod
    def load(cls, state: State) -> LightGBMModel:
        import lightgbm

        booster = lightgbm.Booster(model_str=state["text"].decode())
        return cls(booster, state["text"], state["stages"], Preparation.load(state["preparation"]))


def fit(params: Params, train: Rows, context: Context) -> LightGBMModel:
    import lightgbm

    settings = DEFAULTS | dict(params)
    settings.pop("boost_rounds", None)
    options = {name: settings.pop(name) for name in OPTIONS}
    if len(train) < 30:  # A sample of so few rows can come out empty.
        settings["bagging_fraction"] = 1.0
    # LightGBM keeps weights and starting scores once they are set, so a cached Dataset is never changed.
    preparation, binned, held_out = context.cache(
        tuple(options.values()), lambda: Preparation.fit(options, train, context.valid)
    )
    booster = lightgbm.Booster(
        {**binned.params, **preparation.objective(train), **settings, "seed": context.seed}, binned
    )
    if held_out:
        booster.add_valid(held_out, "valid")

    stopper = context.stopper(10 + 1.2 / settings["learning_rate"], MOST_ROUNDS if held_out else 300)
    for stage in range(1, stopper.most + 1):
        booster.update()
        checked = held_out and stage % ROUNDS_PER_CHECK == 0
        if stopper.should_stop(stage, booster.eval_valid()[0][2] if checked else None):
            break
    text = booster.model_to_string().encode()
    return LightGBMModel(booster.free_dataset(), text, stage, preparation)
