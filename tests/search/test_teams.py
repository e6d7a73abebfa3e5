import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoens.search.teams import best_team


def mean_square(errors):
    return np.square(errors).mean(axis=-1)


def independent_errors(*deviations, seed=0):
    return np.random.default_rng(seed).normal(size=(len(deviations), 2000)) * np.array(deviations)[:, None]


def within(seconds, limit):
    return lambda members: 1.0 if sum(seconds[one] for one in members) <= limit else math.inf


def test_two_quick_members_beat_a_better_one_that_takes_all_the_time():
    errors = independent_errors(1.0, 1.1, 1.1)
    assert sorted(best_team(errors, mean_square, within([2, 1, 1], 2))) == [1, 2]


def test_time_goes_to_a_member_that_differs_and_not_to_a_copy():
    best, other = independent_errors(1.0, 1.5)
    errors = np.stack([best, 1.01 * best, other])
    assert sorted(best_team(errors, mean_square, within([1, 1, 1], 2))) == [0, 2]


def test_a_given_founder_stays_though_others_would_do_better_without_it():
    errors = independent_errors(1.0, 1.1, 1.2)
    assert best_team(errors, mean_square, within([1, 1, 1], 2), founder=2) == [2, 0]


@pytest.mark.parametrize(("markup", "size"), [(1.05, 2), (1.5, 1)])
def test_a_member_joins_only_if_it_saves_more_than_its_markup(markup, size):
    errors = independent_errors(1.0, 2.0)  # Together they have 0.8 of the first one's loss.
    assert len(best_team(errors, mean_square, lambda members: markup ** (len(members) - 1))) == size


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.1, 3), st.floats(0.1, 1)), min_size=1, max_size=8), st.floats(1, 4))
def test_a_team_keeps_the_limit_and_has_no_member_twice(candidates, limit):
    deviations, seconds = zip(*candidates, strict=True)
    team = best_team(independent_errors(*deviations), mean_square, within(seconds, limit))
    assert 1 <= len(team) == len(set(team))
    assert sum(seconds[one] for one in team) <= limit
