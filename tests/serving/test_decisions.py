import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve, precision_score, recall_score

from autoens import AutoEnsClassifier, AutoEnsRegressor, InputError, load
from autoens.decisions import Rule


def scores(seed, rows=400):
    """Calibrated probabilities with many ties, their outcomes, and weights."""
    random = np.random.default_rng(seed)
    probability = random.uniform(0.02, 0.98, rows).round(2)
    return probability, random.random(rows) < probability, random.uniform(0.5, 2, rows)


@pytest.mark.parametrize("seed", range(5))
def test_a_floor_is_met_at_the_best_point_of_scikit_learns_curve(seed):
    probability, positive, weights = scores(seed)
    precision, recall, _ = precision_recall_curve(positive, probability, sample_weight=weights)

    precise = Rule.of({"precision": 0.8}).decide(probability, positive, weights)
    assert precise.met and precise.precision >= 0.8
    assert precise.recall == pytest.approx(recall[precision >= 0.8].max())

    thorough = Rule.of({"recall": 0.9}).decide(probability, positive, weights)
    assert thorough.met and thorough.recall >= 0.9
    assert thorough.precision == pytest.approx(precision[recall >= 0.9].max())


def test_costs_give_the_textbook_threshold_unless_the_probabilities_are_off():
    probability, positive, weights = scores(0, rows=5000)
    rule = Rule.of({"costs": (1, 4)})
    assert rule.decide(probability, positive, weights).threshold == pytest.approx(0.2)
    assert rule.decide(probability / 4, positive, weights).threshold == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(
    "given", [0, 1, 90, "high", {}, {"precision": 90}, {"precison": 0.9}, {"costs": 5}, {"costs": (1, -1)}]
)
def test_a_threshold_that_means_nothing_is_refused(given, quick, customers):
    with pytest.raises(InputError, match="Cannot use the threshold"):
        AutoEnsClassifier(**quick, threshold=given).fit(*customers(50, 0))


def test_a_threshold_needs_two_classes(quick, houses):
    with pytest.raises(InputError, match="needs two classes"):
        AutoEnsRegressor(**quick, threshold=0.3).fit(*houses(50, 0))


@pytest.mark.parametrize(
    ("positive", "name", "measure"), [("yes", "precision", precision_score), ("no", "recall", recall_score)]
)
def test_a_saved_model_keeps_its_floor_on_new_rows(positive, name, measure, quick, customers):
    settings = quick | {"positive": positive, "threshold": {name: 0.95}}
    AutoEnsClassifier(**settings).fit(*customers(1500, 0)).save("model.autoens")
    model, (X, y) = load("model.autoens"), customers(3000, 1)
    probability = model.predict_proba(X)[:, list(model.classes_).index(positive)]

    assert abs(model.threshold_ - 0.5) > 0.05
    assert np.array_equal(model.predict(X) == positive, probability > model.threshold_)
    # So high a precision rests on about 100 rows, which gives a standard error of over 0.02.
    assert 0.91 < measure(y, model.predict(X), pos_label=positive) < 1


def test_a_floor_out_of_reach_is_a_warning(quick):
    X = np.tile([[0.0], [1.0]], (100, 1))
    y = np.random.default_rng(0).random(200) < 0.3
    with pytest.warns(UserWarning, match="no threshold for a precision of at least 0.99"):
        model = AutoEnsClassifier(**quick, threshold={"precision": 0.99}).fit(X, y)
    assert "no threshold" in model.summary_.warnings[-1]
