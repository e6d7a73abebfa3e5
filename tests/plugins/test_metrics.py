from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sk

from autoens.registry import installed


def score(name, y, predicted, weights=None):
    return installed().get("metric", name).score(np.array(y), np.array(predicted), weights)


def binary(positive_probabilities):
    return np.column_stack([1 - np.array(positive_probabilities), positive_probabilities])


@pytest.fixture(params=["unweighted", "weighted"])
def weights(request):
    return None if request.param == "unweighted" else np.random.default_rng(1).integers(0, 4, 200) / 2


@pytest.fixture(params=[2, 4])
def classified(request):
    """True classes, and probabilities with many ties."""
    random = np.random.default_rng(0)
    y = random.integers(request.param, size=200)
    counts = random.integers(1, 5, (200, request.param)) + np.eye(request.param)[y]
    return y, counts / counts.sum(axis=1, keepdims=True)


def test_label_metrics_match_scikit_learn(classified, weights):
    y, probabilities = classified
    predicted, average = probabilities.argmax(axis=1), "binary" if y.max() == 1 else "macro"
    references = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "precision": partial(sk.precision_score, average=average),
        "recall": partial(sk.recall_score, average=average),
        "f1": partial(sk.f1_score, average=average),
    }
    expected = {
        name: reference(y, predicted, sample_weight=weights) for name, reference in references.items()
    }
    assert {name: score(name, y, predicted, weights) for name in references} == pytest.approx(expected)


def test_rank_and_probability_metrics_match_scikit_learn(classified, weights):
    y, probabilities = classified
    scores = probabilities[:, 1] if y.max() == 1 else probabilities
    references = {
        "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "cross_entropy": sk.log_loss,
        "brier": sk.brier_score_loss,
    }
    expected = {name: reference(y, scores, sample_weight=weights) for name, reference in references.items()}
    assert {name: score(name, y, probabilities, weights) for name in references} == pytest.approx(expected)


def test_regression_metrics_match_scikit_learn(weights):
    y, predicted = np.random.default_rng(0).lognormal(size=(2, 200))
    references = {
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "rmsle": sk.root_mean_squared_log_error,
        "mae": sk.mean_absolute_error,
        "mape": sk.mean_absolute_percentage_error,
        "r2": sk.r2_score,
    }
    expected = {
        name: reference(y, predicted, sample_weight=weights) for name, reference in references.items()
    }
    assert {name: score(name, y, predicted, weights) for name in references} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lift", 8 / 3),  # The top two rows are both positive, against three in eight.
        ("break_even", 2 / 3),
        ("probability_rmse", (0.87 / 8) ** 0.5),
        ("calibration_error", (0.1 * 2 + 0.6 + 0.7 + 0) / 8),
        ("sar", (6 / 8 + 14 / 15 + 1 - (0.87 / 8) ** 0.5) / 3),
    ],
)
def test_a_worked_example(name, expected):
    y, probabilities = [1, 1, 0, 1, 0, 0, 0, 0], binary([0.9, 0.9, 0.6, 0.3, 0, 0, 0, 0])
    assert score(name, y, probabilities) == pytest.approx(expected)


def test_tied_scores_have_no_lift_whatever_the_order_of_the_rows():
    assert score("lift", [1, 1, 0, 0], binary([0.5] * 4)) == 1


def test_an_absent_class_is_left_out_of_a_macro_average():
    y = [0, 0, 3, 3]
    assert score("f1", y, y) == score("roc_auc", y, np.eye(4)[y]) == 1


def test_one_class_ranks_no_better_than_chance():
    assert score("roc_auc", [1, 1], binary([0.2, 0.9])) == 0.5
