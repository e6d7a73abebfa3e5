import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm.basic import LightGBMError
from scipy.stats import rankdata
from sklearn import ensemble

from autoens.plugin import Loss, softmax
from autoens.registry import installed
from autoens_features.encodings import Encodings
from autoens_features.lookalikes import Lookalikes
from autoens_features.neighbours import Neighbours
from autoens_features.probe import Probe
from autoens_features.proportions import Proportions
from autoens_features.scalings import Ranks
from autoens_forests.model import Forest
from autoens_kernel.cells import Cells, cell_sizes
from autoens_lightgbm.model import BLOCKS_FROM_ROWS
from autoens_neural.network import Dropout, Network


@pytest.mark.parametrize(
    "name", ["lightgbm", "mlp", "feature_mlp", "kernel", "gaussian_process", "extra_trees", "random_forest"]
)
def test_learns_a_ring_and_a_wave(name, fit, error, ring, wave):
    assert error(fit(name, ring[0], valid=ring[1]), ring[1]) < 0.12
    assert error(fit(name, wave[0], valid=wave[1]), wave[1]) < 0.3


def test_the_kernel_holds_only_a_sample_of_a_large_table(fit, error, wave, monkeypatch):
    whole = fit("kernel", wave[0])
    monkeypatch.setattr("autoens_kernel.model.MOST_VALUES", 0)
    monkeypatch.setattr("autoens_kernel.model.ROWS_ALWAYS_KEPT", len(wave[0]) // 2)
    sampled = fit("kernel", wave[0])
    assert sampled.points.shape[1] == whole.points.shape[1] // 2
    assert error(sampled, wave[1]) < 0.4


def halves(rows):
    return rows.take(np.arange(0, len(rows), 2)), rows.take(np.arange(1, len(rows), 2))


def test_a_linear_start_extrapolates(fit, rows_of):
    X = np.random.default_rng(0).normal(size=(300, 8))
    train, far = rows_of(X, X.sum(axis=1)), np.full((1, 8), 1.5, np.float32)
    plain, started = (fit("lightgbm", train, {"linear_start": on}).predict(far) for on in (False, True))
    assert abs(started - 12) < abs(plain - 12) / 2


def test_linear_leaves_follow_a_slope_but_not_past_the_training_range(fit, error, rows_of):
    X = np.random.default_rng(0).uniform(-1000, 1000, (800, 2))
    train, test = halves(rows_of(X, np.abs(X[:, 0]) + X[:, 1]))
    few = {"num_leaves": 4, "feature_fraction": 1.0, "learning_rate": 0.3, "linear_lambda": 1.0}
    plain, sloped = (fit("lightgbm", train, few | {"linear_leaves": on}, stages=30) for on in (False, True))
    assert error(sloped, test) < error(plain, test) / 2
    assert np.array_equal(sloped.predict(np.full((1, 2), 1e30)), sloped.predict(train.X.max(axis=0)[None]))


def test_finer_bins_follow_a_smooth_slope_more_closely(fit, error, rows_of):
    X = np.random.default_rng(0).uniform(size=(8000, 1))
    train, test = halves(rows_of(X, X[:, 0]))
    settings = {"num_leaves": 64, "learning_rate": 0.5, "min_data_in_leaf": 2}
    coarse, usual, fine = (
        error(fit("lightgbm", train, settings | {"max_bin": bins}, stages=30), test)
        for bins in (20, 255, 1023)
    )
    assert fine < usual < coarse / 2


def test_boosters_give_the_same_answer_for_any_batch_on_any_thread(fit, wave):
    model = fit("lightgbm", wave[0], stages=90).prefix(80)
    few = wave[1].X[:50]
    batches = [few, np.tile(few, (BLOCKS_FROM_ROWS // len(few), 1))] * 6
    expected = model.predict(few)
    with ThreadPoolExecutor(4) as threads:
        for predicted in threads.map(model.predict, batches):
            assert np.allclose(predicted.reshape(-1, *expected.shape), expected, rtol=0, atol=1e-9)
        assert np.array_equal(np.vstack(list(threads.map(model.predict, few[:, None]))), expected)


@pytest.mark.parametrize("options", [{}, {"linear_leaves": True}])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_booster_scores_one_row_with_its_own_rounds_whatever_was_asked_before(
    fit, rows_of, options, classes
):
    X = np.random.default_rng(0).normal(size=(200, 4))
    y, X[::5, 0] = np.digitize(X[:, 0] + X[:, 1], np.arange(classes - 1)), np.nan
    whole, X = fit("lightgbm", rows_of(X, y), options, stages=30), X[:6].astype(np.float32)
    short = whole.prefix(5)
    expected = {model.stages: model.predict(X) for model in (whole, short)}
    for model, other in [(whole, short), (short, whole), (whole, whole)]:
        for row in range(len(X)):
            assert np.allclose(model.predict(X[[row]]), expected[model.stages][row], rtol=0, atol=1e-12)
            other.predict(X)
    assert np.array_equal(pickle.loads(pickle.dumps(whole)).predict(X[:1]), whole.predict(X[:1]))


def test_a_booster_refuses_a_row_of_another_width(fit, wave):
    model = fit("lightgbm", wave[0], stages=5)
    model.predict(wave[1].X[:1])
    with pytest.raises(LightGBMError, match="number of features"):
        model.predict(wave[1].X[:1, :2])


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.sampled_from([0.0, 0.3]), st.sampled_from(["RandomForest", "ExtraTrees"]))
def test_a_stored_forest_predicts_as_scikit_learn_does(seed, missing_in_training, family):
    random = np.random.default_rng(seed)
    X, new = random.integers(5, size=(2, 80, 4)).astype(np.float32)
    X[random.random(X.shape) < missing_in_training] = np.nan
    new[random.random(X.shape) < 0.3] = np.nan
    y = random.choice([0, 2, 3], len(X))
    grown = getattr(ensemble, f"{family}Classifier")(5, min_samples_leaf=2, random_state=seed).fit(X, y)
    predicted = Forest.from_sklearn([tree.tree_ for tree in grown], grown.classes_, 4).predict(new)
    assert predicted[:, grown.classes_] == pytest.approx(grown.predict_proba(new), abs=1e-6)
    assert not predicted[:, 1].any()


@pytest.mark.parametrize("embedding", [{"bins": 32}, {"frequency": 6.0}])
def test_ramps_and_waves_let_a_net_follow_a_quick_ripple(fit, error, rows_of, embedding):
    X = np.random.default_rng(0).uniform(-1, 1, (1_000, 2))
    train, test = halves(rows_of(X, np.sin(12 * X[:, 0])))
    plain, embedded = (error(fit("mlp", train, {"epochs": 8} | extra), test) for extra in ({}, embedding))
    assert embedded < plain / 2


def test_arithmetic_finds_a_ratio(fit, error, rows_of):
    X = np.random.default_rng(0).uniform(1, 9, (600, 4))
    train, test = halves(rows_of(X, (X[:, 0] / X[:, 1] > 1).astype(int)))
    plain, helped = (error(fit("lightgbm", train, {"arithmetic": on}), test) for on in (False, True))
    assert helped < plain


def test_lookalikes_find_clusters_that_no_few_columns_tell_apart(fit, error, rows_of):
    random = np.random.default_rng(0)
    clusters = random.integers(100, size=1_600)
    X = random.normal(size=(100, 8))[clusters] + random.normal(0, 0.3, (len(clusters), 8))
    train, test = halves(rows_of(X, clusters % 2))
    plain, helped = (error(fit("lightgbm", train, {"lookalikes": on}), test) for on in (False, True))
    assert helped < plain / 2


def test_products_let_a_net_follow_a_power_law(fit, error, rows_of):
    X = np.random.default_rng(0).lognormal(0, 2, (600, 4))
    train, test = halves(rows_of(X, np.sin(np.log(X[:, 0] * X[:, 1]))))
    plain, helped = (error(fit("feature_mlp", train, {"proportions": p}), test) for p in ("none", "products"))
    assert helped < plain / 2


def test_proportions_skip_signed_columns_and_keep_a_gap_to_its_own_features(rows_of):
    X = np.array([[1, 2, 4, -1], [2, 8, 1, 3], [4, 4, 2, 5]])
    made, _ = Proportions.fit(Probe(rows_of(X, np.arange(3.0)), np.ones(4)), "ratios")
    ratios = np.exp(made.transform(np.array([[2, 8, np.nan, 1], [-5, 4, 2, 1]])))
    assert ratios == pytest.approx(np.array([[1 / 4, np.nan, np.nan], [1 / 4, 1 / 2, 2]]), nan_ok=True)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 100))
def test_ranks_are_each_columns_own_and_stay_within_those_seen(seed, rows):
    X = np.random.default_rng(seed).integers(-4, 5, (rows, 3)) * np.array([0.7, 0, 1e-3], np.float32)
    ranks, expected = Ranks.fit(X), 2.6 * ((rankdata(X, axis=0) - 0.5) / rows - 0.5)
    assert ranks.transform(X) == pytest.approx(expected)
    assert ranks.transform(np.full((1, 3), 99.0))[0] == pytest.approx(expected.max(axis=0))


@pytest.mark.parametrize("name", ["mlp", "kernel"])
def test_whitening_brings_out_the_gap_between_like_columns(name, fit, error, rows_of):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 1)) + random.normal(0, 0.03, (600, 6))
    train, test = halves(rows_of(X, 30 * np.abs(X[:, 0] - X[:, 1])))
    plain, whitened = (error(fit(name, train, {"scaling": one}), test) for one in ("robust", "whitened"))
    assert whitened < 0.8 * plain


def test_crosses_find_what_only_a_pair_of_categories_tells(fit, error, rows_of):
    random = np.random.default_rng(0)
    codes = random.integers(25, size=(6_000, 2))
    rows = rows_of(codes, random.integers(2, size=(25, 25))[tuple(codes.T)])
    train, test = halves(replace(rows, info=replace(rows.info, levels=(25, 25))))
    assert error(fit("lightgbm", train, {"encodings": "crosses"}, stages=30), test) < 0.05


@pytest.mark.parametrize(
    ("generator", "option"), [(Encodings, "crosses"), (Neighbours, True), (Lookalikes, True)]
)
def test_a_rows_generated_features_do_not_tell_its_random_target(generator, option, rows_of):
    random = np.random.default_rng(0)
    rows = rows_of(random.integers(200, size=(1_000, 3)), random.normal(size=1_000))
    if generator is Encodings:
        rows = replace(rows, info=replace(rows.info, levels=(200,) * 3))
    made, for_training = generator.fit(Probe(rows, np.ones(3)), option)

    def strongest(features):
        return max(abs(np.corrcoef(column, rows.y)[0, 1]) for column in features.T if column.std())

    assert strongest(for_training) < 0.15 < 0.4 < strongest(made.transform(rows.X))


def test_the_nets_gradient_matches_finite_differences():
    random, sizes = np.random.default_rng(0), [3, 5, 4, 2]
    network = Network(sizes, random.normal(size=len(Network(sizes).flat)))
    X, gradient = random.normal(size=(7, 3)), Network(sizes, np.zeros_like(network.flat))
    network.backpropagate(X, lambda scores: scores, Dropout(0, 5, random), into=gradient)

    def loss(step):
        return np.square(Network(sizes, network.flat + step).frozen().scores(X)).sum() / 2

    measured = [(loss(step) - loss(-step)) / 2e-6 for step in 1e-6 * np.eye(len(network.flat))]
    assert gradient.flat == pytest.approx(measured, abs=1e-4)


def test_every_point_lies_in_a_cell_that_trained_on_it():
    random = np.random.default_rng(0)
    points = random.normal(size=(3_000, 4))
    count, size = cell_sizes(len(points), 600)
    cells, members = Cells.fit(points, count, random)
    assert {len(rows) for rows in members} == {size}
    assert all(row in members[cell] for row, cell in enumerate(cells.locate(points)))


def test_a_learned_metric_sees_past_noise_columns(fit, error, rows_of):
    X = np.random.default_rng(0).normal(size=(800, 20))
    train, test = halves(rows_of(X, np.sin(X[:, 0] + X[:, 1])))
    plain, learned = (error(fit("kernel", train, {"metric_power": power}), test) for power in (0, 0.5))
    assert learned < plain / 2


@pytest.mark.parametrize("name", ["greedy", "logit", "calibrated"])
def test_a_blend_sharpens_timid_members_and_drops_a_useless_one(name):
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 4_000)
    y = (random.random(4_000) < 1 / (1 + np.exp(-logits))).astype(int)

    def member(values):
        return 1 / (1 + np.exp(np.column_stack([values, -values])))

    oof, loss = np.stack([member(logits / 2), member(random.normal(size=4_000))]), Loss("log")
    blend = installed().get("combiner", name).fit({}, oof, y, None, loss)
    assert blend.weights[1] < 0.06 * blend.weights[0]
    assert loss(blend.predict(oof), y) < 1.01 * loss(member(logits), y) < loss(oof[0], y)


def test_calibration_undoes_a_bias_towards_one_class():
    random, loss = np.random.default_rng(0), Loss("log")
    logits = random.normal(0, 2, (4_000, 3))
    y = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    oof = softmax(logits + np.array([1.5, 0, 0]))[None]
    plain, calibrated = (
        loss(installed().get("combiner", name).fit({}, oof, y, None, loss).predict(oof), y)
        for name in ("logit", "calibrated")
    )
    assert calibrated < 1.01 * loss(softmax(logits), y) < 0.9 * plain


@pytest.mark.parametrize("seed", range(3))
def test_calibration_does_not_fit_the_noise_of_members_that_know_little(seed):
    random, loss = np.random.default_rng(seed), Loss("log")
    logits = random.normal(0, 0.4, (500, 2))
    y = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    oof = np.stack([softmax(logits + random.normal(0, 0.4, logits.shape)) for _ in range(8)])
    blend = installed().get("combiner", "calibrated").fit({}, oof, y, None, loss)
    assert np.abs(blend.links).max() < 0.01


def test_calibration_takes_rows_of_one_class():
    oof, y = softmax(np.random.default_rng(0).normal(size=(50, 2)))[None], np.zeros(50, int)
    blend = installed().get("combiner", "calibrated").fit({}, oof, y, None, Loss("log"))
    assert blend.predict(oof)[:, 0].mean() > oof[0, :, 0].mean()
