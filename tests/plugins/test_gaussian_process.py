from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import multivariate_normal

from autoens_gaussian.basis import RAMP, Basis
from autoens_gaussian.evidence import Prior, likelihood_slopes
from autoens_gaussian.posterior import INTERCEPT_VARIANCE, Observed, Posterior

SEEDED = settings(max_examples=10, derandomize=True, deadline=None, database=None)


@SEEDED
@given(seed=st.integers(0, 1000), classes=st.sampled_from([0, 3]))
def test_the_slopes_are_those_of_the_log_posterior(rows_of, seed, classes):
    random = np.random.default_rng(seed)
    y = np.arange(40) % classes if classes else random.normal(size=40)
    rows = rows_of(random.normal(size=(40, 3)), y, weights=random.uniform(0.5, 2, 40))
    basis, observed = Basis.fit(rows, ramps=3), Observed.of(rows)
    features, prior = basis.transform(rows.X), Prior(basis, spread=1.0, variance=1.0)

    def log_posterior(effects):
        scales = prior.scales(effects)
        joint = scales.joint_variance / (1 + cdist(features, features, "sqeuclidean", w=scales.joint))
        covariance = features * scales.own @ features.T + joint + INTERCEPT_VARIANCE
        law = multivariate_normal(cov=covariance + np.diag(scales.noise / rows.weights))
        return law.logpdf(observed.targets.T).sum() - np.square(effects / prior.spreads).sum() / 2

    effects = random.normal(0, 0.5, len(prior.spreads))
    scales = prior.scales(effects)
    posterior = Posterior(features, scales, observed, np.zeros(observed.targets.shape))
    nudges = 1e-5 * np.eye(len(effects))
    measured = [(log_posterior(effects + nudge) - log_posterior(effects - nudge)) / 2e-5 for nudge in nudges]
    slopes = prior.slopes(effects, likelihood_slopes(posterior, scales, observed))
    np.testing.assert_allclose(slopes, measured, rtol=0.01, atol=0.01)


def test_it_learns_which_columns_to_ignore(fit, error, rows_of):
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (600, 20))
    clean = rows_of(X, np.sign(X[:, 0]) + X[:, 1] * X[:, 2])
    train, test = clean.take(np.arange(300)), clean.take(np.arange(300, 600))
    train = replace(train, y=train.y + random.normal(0, 0.3, 300))
    guessed, learned = (error(fit("gaussian_process", train, {"steps": n}), test) for n in (0, 14))
    assert learned < min(0.2, guessed / 4)


def test_two_classes_come_near_their_true_chances(fit, rows_of):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 4))
    chances = expit(2 * np.abs(X[:, 0]) - X[:, 1] - 3)
    train = rows_of(X[:600], random.binomial(1, chances[:600]))
    straight, curved = (
        np.abs(fit(name, train).predict(X[600:])[:, 1] - chances[600:]).mean()
        for name in ("linear", "gaussian_process")
    )
    assert curved < straight / 2


def test_it_holds_only_a_sample_of_a_large_table(fit, error, wave, monkeypatch):
    monkeypatch.setattr("autoens_gaussian.model.MOST_ROWS", 150)
    model = fit("gaussian_process", wave[0], {"sample_rows": 100})
    assert len(model.rows) == 150
    assert error(model, wave[1]) < 0.3


def test_a_column_that_is_mostly_zero_still_gets_a_curve(rows_of):
    X = np.r_[np.zeros(190), np.arange(1, 11)][:, None]
    assert (Basis.fit(rows_of(X, X[:, 0]), ramps=12).kinds == RAMP).sum() >= 6


@pytest.mark.parametrize("y", [[0.5, 2.0, 7.0], [3.0, 3.0, 3.0], [0, 1, 1], [1, 1, 1], [0, 1, 2], [2, 2, 2]])
@pytest.mark.parametrize("copies", [1, 60])
def test_repeated_rows_and_empty_columns_are_fitted(fit, rows_of, y, copies):
    X = np.array([[1, np.nan, 0], [1, np.nan, 5], [1, np.nan, 1e30]])
    train = rows_of(np.tile(X, (copies, 1)), np.tile(y, copies))
    predicted = fit("gaussian_process", train).predict(train.X[:3])
    assert np.isfinite(predicted).all()
    if copies > 1:
        answers = predicted[:, 0] if train.info.task == "regression" else predicted.argmax(axis=1)
        np.testing.assert_allclose(answers, y, atol=0.05)
