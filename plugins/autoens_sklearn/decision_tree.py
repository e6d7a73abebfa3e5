"""One decision tree, with a choice of split criterion, pruning and smoothing."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from autoens.plugin import Context, Learner, Params, Rows, TableInfo, read_settings
from autoens_sklearn import pruning
from autoens_sklearn.tree import Tree

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(frozen=True)
class Settings:
    criterion: Literal["gini", "entropy"] = "gini"
    """Regression always splits on squared error."""
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: int | float | str | None = None
    pruning: Literal["none", "cost_complexity", "mml"] = "none"
    ccp_alpha: float = 0.001
    """The price of a leaf in cost-complexity pruning. In regression it is a share of the variance."""
    smoothing: float = 0.0


def fit(params: Params, train: Rows, context: Context) -> Tree:
    settings = read_settings(Settings, params)
    estimator = _grow(settings, train, context.seed)
    grown, regression = estimator.tree_, train.info.task == "regression"
    values = np.zeros((grown.node_count, train.info.outputs))
    values[:, slice(None) if regression else estimator.classes_] = grown.value[:, 0]
    tree, sizes = Tree.from_sklearn(grown, values), grown.weighted_n_node_samples
    if settings.smoothing:
        tree = pruning.smooth(tree, sizes, settings.smoothing)
    if settings.pruning != "mml":
        return tree
    if regression:
        lengths = pruning.value_message_lengths(grown.impurity, sizes)
    else:
        lengths = pruning.class_message_lengths(grown.value[:, 0], sizes)
    return tree.cut(pruning.wasteful_splits(tree, sizes, lengths, train.X.shape[1]))


def _grow(settings: Settings, train: Rows, seed: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    shape = {
        "max_depth": settings.max_depth,
        "min_samples_split": settings.min_samples_split,
        "min_samples_leaf": settings.min_samples_leaf,
        "max_features": settings.max_features,
        "random_state": seed,
    }
    leaf_price = settings.ccp_alpha if settings.pruning == "cost_complexity" else 0.0
    if train.info.task == "regression":
        estimator = DecisionTreeRegressor(ccp_alpha=leaf_price and leaf_price * train.y.var(), **shape)
    else:
        estimator = DecisionTreeClassifier(criterion=settings.criterion, ccp_alpha=leaf_price, **shape)
    # Pruning and smoothing count rows, so the weights must average 1.
    weights = None if train.weights is None else train.weights / train.weights.mean()
    # The view is already finite, and on a small table the check takes longer than the fit.
    return estimator.fit(np.asarray(train.X, np.float32), train.y, weights, check_input=False)


def space(trial: Trial, info: TableInfo) -> Params:
    params = {
        "max_depth": trial.suggest_int("max_depth", 2, 32, log=True),
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 1, 64, log=True),
        "pruning": trial.suggest_categorical("pruning", ["none", "cost_complexity", "mml"]),
        "ccp_alpha": trial.suggest_float("ccp_alpha", 1e-5, 3e-2, log=True),
        "smoothing": trial.suggest_float("smoothing", 0.3, 100, log=True),
    }
    if info.task != "regression":
        params["criterion"] = trial.suggest_categorical("criterion", ["gini", "entropy"])
    return params


LEARNER = Learner(
    "decision_tree",
    fit,
    space,
    openings=lambda info: [{"max_depth": 12, "min_samples_leaf": 4, "pruning": "none", "smoothing": 10.0}],
    view="ordinal",
    requires=("sklearn.tree",),
    cost=lambda params, info: 1e-3 + 6e-8 * info.rows * info.columns * math.log2(info.rows + 1),
    priority=lambda info: 0.05,
    load=Tree.load,
)
