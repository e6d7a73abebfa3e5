import json

import numpy as np
import pandas as pd
import pytest

from autoens.data.side import read_groups, read_times, read_weights
from autoens.data.target import Target, missing_targets
from autoens.errors import InputError


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        ([True, False, True], "b"),
        (pd.Series([True, False, True], dtype="boolean"), "b"),
        ([-1, 1, 1], "i"),
        (pd.Series([2, 1, 3], dtype="Int64"), "i"),
        (pd.Series([2, 1, 2], dtype="category"), "i"),
        (np.array([0.0, 1.0, 1.0]), "f"),
        (np.array(["b", "a", "A"]), "U"),
        (["NA", "None", "x"], "O"),
        (["1", "2", "10"], "O"),
    ],
)
def test_labels_keep_their_values_and_type(y, kind):
    target = Target.from_json(json.loads(json.dumps(Target.infer(y, "classification").to_json())))
    assert target.classes.tolist() == sorted(set(y))
    assert target.classes.dtype.kind == kind
    assert target.decode(target.encode(y)).tolist() == list(y)


@pytest.mark.parametrize(
    ("y", "stated", "positive"),
    [
        ([1, 1, 0], None, 1),
        (["Yes", "Yes", "No"], None, "Yes"),
        (["good", "good", "bad"], None, "bad"),
        (["good", "good", "bad"], "good", "good"),
        ([1, 1, 0], "0", 0),
    ],
)
def test_the_positive_label(y, stated, positive):
    target = Target.infer(y, None, stated)
    assert target.classes[target.positive] == positive


def test_a_stated_task_wins_over_the_guess():
    guessed, stated = Target.infer([1, 2, 3], None), Target.infer([[1], [2], [3]], "regression")
    assert (guessed.task, guessed.guessed) == ("multiclass", True)
    assert (stated.task, stated.guessed) == ("regression", False)
    assert Target.infer(np.arange(30), None).task == "regression"


def test_missing_targets():
    assert missing_targets([1.5, np.nan, np.inf], None).tolist() == [False, True, True]
    assert missing_targets(["1,5 €", "n/a", None], "regression").tolist() == [False, True, True]
    assert missing_targets(["NA", " ", None, "x"], None).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        ([1.5, np.nan, np.inf], "regression", "2 of 3 rows"),
        (["a", None, "b"], None, "1 of 3 rows"),
        (["a", "a"], None, "one class"),
        ([], None, "no rows"),
        ([0.5, 1.5], "classification", "Unknown label type: continuous"),
        (np.arange(1001), "classification", "1,001 classes"),
        (["1.5", "sold"], "regression", "'sold', which is not a number"),
    ],
)
def test_unusable_targets(y, task, message):
    with pytest.raises(InputError, match=message):
        Target.infer(y, task)


def test_an_unknown_label_is_counted():
    with pytest.raises(InputError, match="2 of 3 rows, such as 'c'"):
        Target.infer(["a", "b"], None).encode(["a", "c", "c"])


def test_side_columns():
    assert read_weights(["1,5", "0"]).tolist() == [1.5, 0]
    assert read_times(["25/01/2024", "02/02/2024", "03/01/2024"]).argsort().tolist() == [2, 0, 1]
    assert read_times([3, 1]).tolist() == [3, 1]
    assert read_groups(["b", 3, "3", "b", None]).tolist() == [0, 1, 1, 0, 2]


@pytest.mark.parametrize(
    ("read", "values", "message"),
    [
        (read_weights, [0, 0], "weight is zero"),
        (read_weights, [1, -1], "negative in 1 of 2"),
        (read_weights, [1, None], "blank"),
        (read_times, ["2024-01-01", None], "blank"),
    ],
)
def test_unusable_side_columns(read, values, message):
    with pytest.raises(InputError, match=message):
        read(values)
