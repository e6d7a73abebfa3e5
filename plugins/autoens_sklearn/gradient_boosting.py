"""Friedman's gradient boosting of exact trees, and the same with stumps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    Params,
    Rows,
    State,
    TableInfo,
    log_probabilities,
    loss_on,
    pack_states,
    read_settings,
    softmax,
    unpack_states,
)
from autoens_sklearn.tree import Tree

if TYPE_CHECKING:
    from optuna import Trial

MOST_ROUNDS = 2000


@dataclass(frozen=True)
class Settings:
    learning_rate: float = 0.1
    max_depth: int = 3
    min_samples_leaf: int = 1
    subsample: float = 1.0
    max_features: int | float | str | None = None


@dataclass(frozen=True)
class BoostedTrees:
    start: np.ndarray
    """The score of each output before the first round."""
    scored: np.ndarray
    """The outputs that get a tree in every round."""
    trees: list[Tree]

    @property
    def stages(self) -> int:
        return len(self.trees) // len(self.scored)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        scores, predictions = np.tile(self.start, (len(X), 1)), []
        for done, count in zip([0, *counts], counts, strict=False):
            for stage in range(done, count):
                self.add_round(stage, X, scores)
            predictions.append(_from_scores(scores))
        return predictions

    def add_round(self, stage: int, X: np.ndarray, scores: np.ndarray) -> None:
        for index, output in enumerate(self.scored, stage * len(self.scored)):
            scores[:, output] += self.trees[index].predict(X)[:, 0]

    def prefix(self, count: int) -> BoostedTrees:
        return replace(self, trees=self.trees[: count * len(self.scored)])

    def save(self) -> State:
        return vars(self) | {"trees": pack_states([tree.save() for tree in self.trees])}

    @classmethod
    def load(cls, state: State) -> BoostedTrees:
        return cls(**state | {"trees": [Tree.load(tree) for tree in unpack_states(state["trees"])]})


def _from_scores(scores: np.ndarray) -> np.ndarray:
    return scores.copy() if scores.shape[1] == 1 else softmax(scores)


def fit(params: Params, train: Rows, context: Context) -> BoostedTrees:
    from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

    settings = read_settings(Settings, params)
    stopper = context.stopper(patience=10 + 2 / settings.learning_rate, most=MOST_ROUNDS)
    shared = vars(settings) | {"n_estimators": stopper.most, "random_state": context.seed}
    means = np.average(train.targets(), axis=0, weights=train.weights).astype(np.float64)
    if train.info.task == "regression":
        model, y = BoostedTrees(means, np.array([0]), []), train.y - means
        loss = "absolute_error" if train.info.loss == "absolute" else "squared_error"
        estimator = GradientBoostingRegressor(loss=loss, init="zero", **shared)
    else:
        classes, y = np.unique(train.y), train.y
        # With two classes scikit-learn grows trees for the second only.
        model = BoostedTrees(
            log_probabilities(means, 1e-12), classes[1:] if len(classes) == 2 else classes, []
        )
        estimator = GradientBoostingClassifier(**shared)
        if np.count_nonzero(means) == 1:  # scikit-learn refuses one class, and there is nothing to learn.
            estimator, y = GradientBoostingRegressor(**shared), np.zeros(len(y))
            model = replace(model, scored=classes[:1])
    valid = None if context.stages else context.valid
    valid_scores = np.tile(model.start, (len(valid or ()), 1))

    def after_round(stage: int, fitted: Any, _: Any) -> bool:
        for grown in (member.tree_ for member in fitted.estimators_[stage]):
            model.trees.append(Tree.from_sklearn(grown, settings.learning_rate * grown.value[:, 0]))
        if valid is None:
            return stopper.should_stop(stage + 1)
        model.add_round(stage, valid.X, valid_scores)
        return stopper.should_stop(stage + 1, loss_on(valid, _from_scores(valid_scores)))

    estimator.fit(train.X, y, train.weights, monitor=after_round)
    return model


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.3, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 8),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 50, log=True),
        "subsample": trial.suggest_float("subsample", 0.5, 1),
        "max_features": trial.suggest_float("max_features", 0.1, 1, log=True),
    }


def cost(params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)
    share = settings.max_features if isinstance(settings.max_features, float) else 1
    per_tree = 1e-3 + 6e-8 * info.rows * (share * info.columns + 2) * settings.max_depth
    rounds = params.get("boost_rounds") or 50 + 20 / settings.learning_rate
    return rounds * per_tree * (info.outputs if info.task == "multiclass" else 1)


def _for_stumps(params: Params) -> Params:
    return {"learning_rate": 0.5, **params, "max_depth": 1}


def stump_space(trial: Trial, info: TableInfo) -> Params:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.05, 1, log=True),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 50, log=True),
        "max_features": trial.suggest_float("max_features", 0.1, 1, log=True),
    }


LEARNER = Learner(
    "gradient_boosting",
    fit,
    space,
    openings=lambda info: [
        {"learning_rate": 0.15, "max_depth": 5, "min_samples_leaf": 10, "max_features": 0.3}
    ],
    view="ordinal",
    requires=("sklearn.ensemble",),
    cost=cost,
    stages="boost_rounds",
    opt_in=True,
    load=BoostedTrees.load,
)
STUMPS = replace(
    LEARNER,
    name="boosted_stumps",
    fit=lambda params, train, context: fit(_for_stumps(params), train, context),
    cost=lambda params, info: cost(_for_stumps(params), info),
    space=stump_space,
    openings=lambda info: [{"learning_rate": 0.5, "min_samples_leaf": 10, "max_features": 0.3}],
)
