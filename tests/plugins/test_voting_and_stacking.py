import numpy as np
import pytest

from autoens.plugin import Loss
from autoens.registry import installed


def blend(expression, oof, y):
    combiner = installed().resolve("combiner", expression)
    return combiner.fit(combiner.fixed, oof, y, None, Loss("log" if oof.shape[2] > 1 else "squared"))


def members(*positive_probabilities):
    positive = np.array(positive_probabilities, float)
    return np.stack([1 - positive, positive], axis=2)


@pytest.mark.parametrize(("name", "winner"), [("vote", 0), ("soft_vote", 1)])
def test_one_sure_member_sways_only_a_soft_vote(name, winner):
    oof = members([0.45], [0.45], [0.99])
    assert blend(name, oof, np.array([1])).predict(oof).argmax() == winner


def test_a_tied_vote_goes_to_the_surer_side():
    oof = members([0.4, 0.1], [0.9, 0.6])
    assert blend("vote", oof, np.array([0, 1])).predict(oof).argmax(axis=1).tolist() == [1, 0]


def test_a_weighted_vote_follows_the_member_that_is_right_and_drops_one_below_chance():
    y = np.arange(20) % 2
    often_wrong = np.where(np.arange(20) < 8, 1 - y, y)
    oof = members(y, often_wrong, often_wrong, 1 - y)
    vote = blend("weighted_vote", oof, y)
    assert vote.weights[3] == 0
    assert vote.predict(oof).argmax(axis=1).tolist() == y.tolist()


def test_a_stack_learns_to_reverse_a_member():
    y = np.arange(60) % 2
    oof = members(0.8 - 0.6 * y)
    assert blend("stack", oof, y).predict(oof).argmax(axis=1).tolist() == y.tolist()


def test_a_stack_cancels_a_shared_error_and_a_bias():
    y, noise = np.random.default_rng(0).normal(size=(2, 200))
    oof = np.array([y + noise + 5, noise])[..., None]
    np.testing.assert_allclose(blend("stack(penalty=0.01)", oof, y).predict(oof)[:, 0], y, atol=0.01)
