"""Trains a booster and predicts with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import Context, Params, Rows, State, softmax
from autoens_lightgbm.preparation import OPTIONS, Preparation
from autoens_lightgbm.trees import Trees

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
    "linear_lambda": 10.0,
    **OPTIONS,
}
BINARY_LOGITS = np.array([0.0, 1.0])
"""The booster scores the second class against the first."""
MOST_ROUNDS = 10_000
ROUNDS_PER_CHECK = 5
BLOCKS_FROM_ROWS, BLOCK_TREES = 2_500, 25


@dataclass(frozen=True)
class LightGBMModel:
    trees: Trees
    text: bytes
    """The booster as LightGBM writes it. That is slow, so it is done once, and `stages` cuts it short."""
    stages: int
    preparation: Preparation

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        features, scores = self.preparation.features(X), self.preparation.start(X)
        trees, block = self._trees_and_block(*features.shape)
        predictions = []
        for done, count in zip([0, *counts], counts, strict=False):
            # There are fewer rounds than stages if the trees ran out of splits.
            for first in range(done, min(count, trees.rounds), block):
                scores = scores + trees.scores(features, first, min(block, count - first))
            predictions.append(self._outputs(scores))
        return predictions

    def _trees_and_block(self, rows: int, columns: int) -> tuple[Trees, int]:
        """Many rows go through a few rounds at a time, which stay in the processor's cache."""
        if rows < BLOCKS_FROM_ROWS:
            return self.trees, self.stages
        at_a_time = max(BLOCK_TREES, columns // 2)  # Each call also reads every cell.
        # Threads would ask for different rounds at once, so each has its own copy.
        return Trees.from_text(self.text), math.ceil(at_a_time / self.trees.per_round)

    def _outputs(self, scores: np.ndarray) -> np.ndarray:
        if self.preparation.task == "regression":
            return self.preparation.target.inverse(scores)
        return softmax(scores * BINARY_LOGITS if self.preparation.task == "binary" else scores)

    def prefix(self, count: int) -> LightGBMModel:
        return replace(self, stages=count)

    def save(self) -> State:
        return {"text": self.text, "stages": self.stages, "preparation": self.preparation.save()}

    @classmethod
    def load(cls, state: State) -> LightGBMModel:
        text = state["text"]
        return cls(Trees.from_text(text), text, state["stages"], Preparation.load(state["preparation"]))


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
    return LightGBMModel(Trees(booster.free_dataset()), text, stage, preparation)
