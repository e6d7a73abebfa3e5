"""A plugin in a distribution of its own works with no change to autoens."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.datasets import load_wine

LDA = """
from autoens.plugin import from_sklearn, hookimpl

def space(trial, info):
    return {"solver": "lsqr", "shrinkage": trial.suggest_float("shrinkage", 0, 1)}

@hookimpl
def autoens_learners():
    lda = "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"
    return [from_sklearn("lda", classifier=lda, space=space), from_sklearn("far", classifier="absent:Far")]
"""


def install(name, source):
    """Lay a distribution out as pip does."""
    about = Path("site", f"{name}-1.0.dist-info")
    about.mkdir(parents=True)
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(f"[autoens]\n{name} = {name}\n")
    Path("site", f"{name}.py").write_text(source)


def autoens(line):
    environment = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
    command = [sys.executable, "-m", "autoens", *line.split()]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def _installed():
    install("stranger", LDA)
    install("faulty", "raise RuntimeError('no licence')")


def test_it_is_tuned_in_a_worker_and_joins_the_ensemble():
    load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    search = "--learners lda,decision_tree --max-trials 8 --cv 3 --n-jobs 1 --seed 0 --no-tracking"
    fit = autoens(f"fit wine.csv --target target {search} --json")
    assert fit.returncode == 0, fit.stderr
    members = json.loads(fit.stdout)["recipe"]["members"]
    assert any(member["learner"] == "lda" and "shrinkage" in member["params"] for member in members)
    assert (
        json.loads(autoens("evaluate model.autoens wine.csv --metric accuracy --json").stdout)["score"] > 0.95
    )


def test_it_is_listed_with_its_source_and_a_broken_one_with_its_fault():
    listed = json.loads(autoens("plugins --json").stdout)
    learners = {learner["name"]: learner for learner in listed["learners"]}
    assert (learners["lda"]["source"], learners["lda"]["unavailable"]) == ("stranger", None)
    assert learners["far"]["unavailable"] == "needs absent, which is not installed"
    assert listed["broken"] == {"faulty (faulty)": "RuntimeError: no licence"}


def test_two_learners_of_one_name_are_an_error_that_names_both_sources():
    install("rival", LDA)
    result = autoens("plugins")
    assert result.returncode == 2
    assert all(word in result.stderr for word in ("stranger", "rival", "'lda'"))
