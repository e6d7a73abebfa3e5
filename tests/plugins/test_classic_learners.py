from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from autoens.errors import InputError
from autoens.plugin import loss_on
from autoens_neural import rprop


def test_an_unpruned_tree_is_scikit_learns(fit, wave):
    train, test = wave
    reference = DecisionTreeRegressor(min_samples_split=10, random_state=0).fit(train.X, train.y)
    predicted = fit("decision_tree(min_samples_split=10)", train).predict(test.X)
    np.testing.assert_array_equal(predicted[:, 0], reference.predict(test.X))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_cost_complexity_pruning_is_scikit_learns(fit, ring, criterion):
    train, test = ring
    options = {"criterion": criterion, "ccp_alpha": 0.02}
    reference = DecisionTreeClassifier(random_state=0, **options).fit(train.X, train.y)
    tree = fit("decision_tree(pruning='cost_complexity')", train, options)
    np.testing.assert_array_equal(tree.predict(test.X), reference.predict_proba(test.X))


def test_message_length_pruning_keeps_the_signal_and_cuts_the_noise(fit, rows_of):
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 4))
    step = X[:, 2] > 0
    for y in ((step ^ (random.random(400) < 0.15)).astype(int), 3 * step + random.normal(size=400)):
        assert len(fit("decision_tree", rows_of(X, y)).columns) > 50
        assert fit("decision_tree(pruning='mml')", rows_of(X, y)).columns.clip(-1).tolist() == [2, -1, -1]


def test_smoothing_pulls_a_leaf_towards_its_parent(fit, rows_of):
    tree = fit("decision_tree(smoothing=1)", rows_of([[0], [0], [0], [1]], [0, 0, 0, 1]))
    np.testing.assert_allclose(tree.predict(np.array([[0], [1]]))[:, 1], [0.25 / 4, 1.25 / 2])


@pytest.mark.parametrize(
    ("scaling", "scaler"),
    [("none", FunctionTransformer), ("minmax", MinMaxScaler), ("standard", StandardScaler)],
)
@pytest.mark.parametrize("weighting", ["uniform", "distance"])
def test_knn_is_scikit_learns(fit, ring, scaling, scaler, weighting):
    train, test = (replace(rows, X=rows.X * np.arange(1, 7)) for rows in ring)
    reference = make_pipeline(scaler(), KNeighborsClassifier(7, weights=weighting)).fit(train.X, train.y)
    model = fit("knn(k=7)", train, {"scaling": scaling, "weighting": weighting})
    np.testing.assert_allclose(model.predict(test.X), reference.predict_proba(test.X), atol=1e-6)


def test_only_curved_kernels_find_a_ring_and_they_are_calibrated(fit, ring, error):
    train, test = ring
    models = {
        kernel: fit("svm(C=10, degree=2)", train, {"kernel": kernel}) for kernel in ("linear", "poly", "rbf")
    }
    assert error(models["linear"], test) > 0.35
    for model in (models["poly"], models["rbf"]):
        assert error(model, test) < 0.1
        assert model.predict(test.X).max(axis=1).mean() == pytest.approx(1 - error(model, test), abs=0.04)


def test_svm_regression_is_scikit_learns(fit, wave):
    train, test = wave
    mean, deviation = train.y.mean(), train.y.std()
    reference = make_pipeline(StandardScaler(), SVR()).fit(train.X, (train.y - mean) / deviation)
    expected = reference.predict(test.X) * deviation + mean
    np.testing.assert_allclose(fit("svm", train).predict(test.X)[:, 0], expected, atol=5e-3)


def test_naive_bayes_is_scikit_learns_on_numbers(fit, ring):
    train, test = ring
    expected = GaussianNB().fit(train.X, train.y).predict_proba(test.X)
    np.testing.assert_allclose(
        fit("naive_bayes(var_smoothing=0)", train).predict(test.X), expected, atol=1e-5
    )


def test_naive_bayes_counts_categories(fit, rows_of):
    rows = rows_of([[0], [0], [1], [1]], [0, 0, 1, 1])
    model = fit("naive_bayes(alpha=1)", replace(rows, info=replace(rows.info, levels=(2,))))
    np.testing.assert_allclose(model.predict(np.array([[0], [1], [7]]))[:, 1], [0.25, 0.75, 0.5])


def test_gradient_boosting_is_scikit_learns(fit, ring, wave, rows_of):
    train, test = wave
    reference = GradientBoostingRegressor(n_estimators=8, min_samples_leaf=20).fit(train.X, train.y)
    model = fit("gradient_boosting(min_samples_leaf=20)", train, stages=8)
    np.testing.assert_allclose(model.predict(test.X)[:, 0], reference.predict(test.X))
    for train in (ring[0], rows_of(wave[0].X, np.digitize(wave[0].y, [-0.5, 0.5]))):
        stumps = GradientBoostingClassifier(n_estimators=8, max_depth=1, learning_rate=0.5).fit(
            train.X, train.y
        )
        predicted = fit("boosted_stumps", train, stages=8).predict(train.X)
        np.testing.assert_allclose(predicted, stumps.predict_proba(train.X), atol=1e-6)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_rprop_finds_a_ring_and_keeps_its_best_epoch(fit, ring, error, activation):
    train, test = ring
    stopped, endless = (
        fit(rprop.LEARNER, train, {"activation": activation, "epochs": 300, "patience": patience}, valid=test)
        for patience in (40, 300)
    )
    assert error(stopped, test) < 0.1
    assert loss_on(test, endless.predict(test.X)) <= loss_on(test, stopped.predict(test.X))


@pytest.mark.parametrize(
    "name", ["decision_tree", "knn", "svm", "naive_bayes", "gradient_boosting", "boost(knn)"]
)
def test_one_class_in_training_is_always_predicted(fit, ring, name):
    train, test = ring
    model = fit(name, train.take(np.flatnonzero(train.y == 1)), stages=2)
    assert model.predict(test.X).argmax(axis=1).all()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("decision_tree(max_dept=3)", "Did you mean 'max_depth'"),
        ("knn(scaling='min-max')", "Did you mean 'minmax'"),
    ],
)
def test_a_misspelt_parameter_is_named(fit, ring, expression, message):
    with pytest.raises(InputError, match=message):
        fit(expression, ring[0])
