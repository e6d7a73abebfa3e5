import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from autoens.data.inspection import ColumnSummary, inspect_table, serious_warnings
from autoens.data.schema import Schema


def test_the_summary():
    frame = pd.DataFrame({"size": ["1,5", "1,5", "n/a", "2", "3"], "y": ["a", "a", "b", "a", None]})
    found = inspect_table(frame, "y")
    assert found.columns == [ColumnSummary("size", "number", missing=1, distinct=2, example="1,5")]
    assert (found.rows, found.duplicate_rows, found.target.missing, found.target.positive) == (5, 1, 1, "b")
    assert json.loads(json.dumps(asdict(found)))["target"]["class_balance"] == {"a": 3, "b": 1}


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_only_the_leak_is_named_in_a_table_sorted_by_its_target(task):
    random = np.random.default_rng(0)
    y = np.sort(random.random(1000))
    y = (y > 0.97).astype(int) if task == "binary" else y
    frame = pd.DataFrame({"tied": random.integers(0, 2, 1000), "good": y + random.normal(0, 0.3, 1000)})
    frame["refund"] = np.exp(y)
    schema = Schema.infer(frame)
    (warning,) = serious_warnings(schema, schema.encode(frame), y, task)
    assert "'refund' gives the target away" in warning


def test_groups_are_found_by_name_or_by_agreement():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(100), 4)
    frame = pd.DataFrame(
        {
            "customer_id": random.permutation(group),
            "batch": [f"b{number}" for number in group],
            "town": [f"t{number}" for number in random.permutation(group)],
            "y": random.integers(0, 2, 100)[group],
        }
    )
    assert inspect_table(frame, "y").likely_groups == ["customer_id", "batch"]
    assert inspect_table(frame).likely_groups == ["customer_id"]
