from dataclasses import replace

import numpy as np
import pytest

from autoens.plugin import Context
from autoens_features.orders import ORDERING, Options

LEVELS = 10


@pytest.fixture
def coded(rows_of):
    """Rows whose first column is a category."""

    def build(codes, y, levels=LEVELS, **sides):
        rows = rows_of(np.column_stack([codes, np.arange(len(codes))]), y, **sides)
        return replace(rows, info=replace(rows.info, levels=(levels, 0)))

    return build


def ordered(train):
    return ORDERING.fit(Options(), {}, train, Context())


@pytest.mark.parametrize("targets", [[0.0, 5.0], [0, 1], [1, 3]])
def test_one_cut_parts_categories_that_alternate(fit, error, coded, targets):
    codes = np.arange(400) % LEVELS
    train = coded(codes, np.take(targets, codes % 2))
    one_cut = {"trees": 8, "max_features": 1.0, "min_samples_leaf": 90}
    by_target, by_frequency = (
        error(fit("random_forest", train, one_cut | {"category_order": order}), train)
        for order in ("target", "frequency")
    )
    assert by_target == 0
    assert by_frequency > 0.2


def test_an_unseen_category_lies_between_the_high_and_the_low(coded):
    codes = np.arange(400) % LEVELS
    orders, _ = ordered(coded(codes, codes % 2 * 1.0))
    low, unseen, high = orders.transform(np.array([[0, 7], [np.nan, 7], [1, 7]], np.float32))
    assert min(low[0], high[0]) < unseen[0] < max(low[0], high[0])
    assert low[1] == unseen[1] == high[1] == 7


def test_rows_without_weight_have_no_say(coded):
    codes, counted = np.arange(400) % LEVELS, np.arange(400) < 200
    _, X = ordered(coded(codes, np.where(counted, codes, 9.0 * (codes % 3)), weights=2.0 * counted))
    assert abs(np.corrcoef(X[:, 0], codes)[0, 1]) > 0.99


def test_rare_categories_are_left_as_they_are(coded):
    assert ordered(coded(np.arange(400) % 100, np.arange(400.0), levels=100)) is None
