"""The learners whose libraries are extras."""

from dataclasses import replace

import numpy as np
import pytest

from autoens import archive
from autoens.plugin import Rows, TableInfo, loss_on
from autoens.registry import installed


@pytest.mark.parametrize("name", ["catboost", "xgboost"])
def test_a_booster_reads_categories_as_unordered(fit, rows_of, name):
    pytest.importorskip(name)
    codes = np.random.default_rng(0).integers(20, size=600)
    rows = rows_of(codes[:, None], codes % 2)
    rows = replace(rows, info=replace(rows.info, levels=(20,)))
    stumps = {"depth" if name == "catboost" else "max_depth": 1}
    state = archive.pack(fit(name, rows, stumps, stages=5).save(), portable=True)
    model = installed().get("learner", name).load(archive.unpack(state, trust=False))
    assert (model.predict(rows.X).argmax(axis=1) == rows.y).all()
    assert np.isfinite(model.predict(np.array([[np.nan]], np.float32))).all()


@pytest.mark.parametrize("name", ["catboost", "xgboost"])
def test_a_booster_stops_by_itself_and_keeps_the_rounds_after_its_best(fit, wave, name):
    pytest.importorskip(name)
    train, valid = wave
    model = fit(name, train, {"learning_rate": 0.5}, valid=valid)
    losses = [loss_on(valid, stage) for stage in model.predict_stages(valid.X, range(1, model.stages + 1))]
    assert 15 < model.stages - 1 - np.argmin(losses) < 30


def test_the_rnn_learns_the_order_of_words(fit, error):
    pytest.importorskip("torch")
    texts = np.array([["dog bites man"], ["man bites dog"]] * 64, object)
    rows = Rows(texts, np.arange(128) % 2, TableInfo("binary", 128, (0,), 2, texts=1, loss="log"))
    model = fit("rnn", rows, stages=8)
    assert error(model, rows) == 0
    assert model.predict(np.array([[""]], object)).shape == (1, 2)


def test_a_gradient_reaches_back_only_to_the_start_of_its_window():
    torch = pytest.importorskip("torch")
    from autoens_torch.network import Network

    network, tokens = Network("elman", width=1, window=2, dropout=0, outputs=1), np.array([[5, 6, 7, 8]])
    # With these weights the unit rises with every token, so only its last value is scored.
    for weights in network.parameters():
        torch.nn.init.constant_(weights, 0.3)
    network(tokens).sum().backward()
    assert network.embedding.weight.grad[tokens[0], 0].bool().tolist() == [False, False, True, True]
