import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest


def imported_by(code):
    listing = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    done = subprocess.run([sys.executable, "-c", f"{code}\n{listing}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_a_loaded_model_predicts_without_the_search_libraries_and_writes_nothing(regressor):
    regressor.save("model.autoens")
    house = {"size": 80, "district": "centre", "door": None}
    modules = imported_by(f"import autoens; autoens.load('model.autoens').predict_interval({house})")
    assert not modules & {"optuna", "mlflow", "dask", "distributed", "plotly", "jinja2"}
    assert [path.name for path in Path().iterdir()] == ["model.autoens"]


def test_help_imports_no_numerical_library():
    modules = imported_by("from autoens.cli import app; app(['--help'], standalone_mode=False)")
    assert not modules & {"numpy", "pandas", "sklearn", "optuna", "mlflow"}


def test_a_record_is_predicted_as_its_row_is(classifier, customers):
    X, _ = customers(30, 1)
    one_by_one = [classifier.predict_proba(record)[0] for record in X.to_dict("records")]
    np.testing.assert_allclose(one_by_one, classifier.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    ("model", "table", "method"),
    [("classifier", "customers", "predict_proba"), ("regressor", "houses", "predict_interval")],
)
def test_threads_can_share_a_model(model, table, method, request):
    predict, make = getattr(request.getfixturevalue(model), method), request.getfixturevalue(table)
    batches = [make(rows, seed).X for seed, rows in enumerate([1, 1, 7, 300] * 3)]
    expected = [predict(batch) for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(predict, batches * 5))
    assert all(map(np.array_equal, answers, expected * 5, strict=True))
