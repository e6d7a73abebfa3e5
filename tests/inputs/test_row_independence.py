"""A row's prediction is the same alone, in any batch, in any order, and after saving and loading."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from autoens import load

RANDOM = np.random.default_rng(0)
WORDS = ["late", "broken", "kind", "quick", "refund", "thanks", "never", "again"]
TRAIN = pd.DataFrame(
    {
        "amount": RANDOM.lognormal(size=100),
        "visits": RANDOM.integers(0, 9, 100),
        "plan": RANDOM.choice(["a", "b", "c", None], 100),
        "shop": RANDOM.choice([f"s{number}" for number in range(12)], 100),
        "joined": pd.date_range("2024-01-01", periods=100, freq="3D").strftime("%d/%m/%Y"),
        "note": [" ".join(RANDOM.choice(WORDS, 6)) for _ in range(100)],
    }
).iloc[np.r_[:100, :30]]
VALUE = np.log(TRAIN["amount"]) + (TRAIN["plan"] == "a") + TRAIN["note"].str.count("late")

CELLS = {
    "amount": st.floats(),
    "visits": st.integers(-5, 10**12) | st.none(),
    "plan": st.sampled_from(["a", "b", "unseen", None]),
    "shop": st.sampled_from(["s1", "s2", "S3", ""]),
    "joined": st.dates().map(str) | st.sampled_from(["03/04/2024", "25/12/2024", None]),
    "note": st.lists(st.sampled_from([*WORDS, "naïve"]), max_size=4).map(" ".join),
}
RECORDS = st.fixed_dictionaries(CELLS) | st.sampled_from(TRAIN.to_dict("records"))
SEARCHES = [
    ("regression", ["lightgbm(encodings='crosses', arithmetic=True, linear_start=True)"]),
    ("classes", ["mlp(epochs=10)"]),
    ("regression", ["kernel"]),
    ("classes", ["gaussian_process"]),
    ("classes", ["linear", "random_forest(trees=10)", "decision_tree"]),
]


@pytest.fixture(scope="module", params=SEARCHES, ids=lambda search: search[1][0].partition("(")[0])
def predictors(request, classifier, regressor, tmp_path_factory):
    """How a fitted model predicts, and how its saved copy does."""
    task, learners = request.param
    estimator, y = (
        (regressor, VALUE) if task == "regression" else (classifier, np.digitize(VALUE, [0.5, 1.5]))
    )
    model, path = (
        estimator(learners=learners, max_trials=len(learners)),
        tmp_path_factory.mktemp("model") / "m",
    )
    model.fit(TRAIN, y).save(path)
    return [getattr(one, "predict_proba", one.predict) for one in (model, load(path))]


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(st.lists(RECORDS, min_size=1, max_size=5), st.randoms(use_true_random=True), st.sampled_from([2, 250]))
def test_a_row_gets_one_prediction(predictors, records, random, batch_size):
    fitted, loaded = predictors
    alone = np.concatenate([fitted(record) for record in records])
    assert np.isfinite(alone).all()
    rows = random.choices(range(len(records)), k=batch_size)
    batch = pd.DataFrame(records).iloc[rows]
    # Sums of float32 differ in their last digits with the size of the batch.
    assert_allclose(fitted(batch), alone[rows], rtol=1e-4, atol=1e-4)
    assert_allclose(loaded(batch), fitted(batch), rtol=1e-12)
