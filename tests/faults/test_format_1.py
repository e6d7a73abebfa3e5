"""Model files and run folders of format 1 keep working. tests/fixtures/make_format_1.py made these."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from faulty import learner_trials

from autoens import load

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_predicts_as_it_did(name):
    if extra := re.match(r"extra-(\w+)", name):
        pytest.importorskip(extra[1])
    model, rows, expected = load(FOLDER / name), pd.read_csv(FOLDER / "new.csv"), EXPECTED[name]
    if "probabilities" in expected:
        np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"], atol=1e-5)
        assert model.predict(rows).tolist() == expected["predictions"]
    else:
        np.testing.assert_allclose(model.predict(rows), expected["predictions"], atol=1e-4)


def test_a_stored_run_goes_on_from_its_trials():
    shutil.copytree(FOLDER / "run", "run")
    model, train = load("run/model.autoens"), pd.read_csv(FOLDER / "train.csv")
    before = learner_trials(model)
    model.set_params(run_dir="run", max_trials=len(before) + 1, tracking=False)
    *kept, added = learner_trials(model.fit(train[model.feature_names_in_], train["value"]))
    assert [(trial.params, trial.seconds) for trial in kept] == [(one.params, one.seconds) for one in before]
    assert [trial.score for trial in kept] == pytest.approx([trial.score for trial in before])
    assert added.status != "failed"


def test_no_stored_file_holds_a_path_of_the_machine_that_made_it():
    def texts_of(path):
        if not zipfile.is_zipfile(path):
            return [path.read_bytes()]
        with zipfile.ZipFile(path) as packed:
            return [packed.read(name) for name in packed.namelist()]

    for path in filter(Path.is_file, FOLDER.rglob("*")):
        assert not re.search(rb"/(tmp|home|root|work|Users|usr)/", b"".join(texts_of(path))), path
