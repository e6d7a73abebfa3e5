"""The Python samples in the README and the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest
from sklearn.datasets import load_breast_cancer

from autoens import AutoEnsClassifier
from autoens.estimators import AutoEns

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SAMPLE = re.compile(r"(<!-- not run: .*? -->\n+)?```python\n(.*?)```", re.DOTALL)


def samples_of(name):
    return [code for excuse, code in SAMPLE.findall(PAGES[name].read_text(encoding="utf-8")) if not excuse]


@pytest.fixture(scope="module")
def given(quick_settings):
    """The names that a page may use without defining them."""
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    return {"X": X, "y": y, "model": AutoEnsClassifier(**quick_settings).fit(X, y)}


@pytest.mark.parametrize("name", [name for name in PAGES if samples_of(name)])
def test_the_samples_run(name, given, monkeypatch):
    samples, fit_sample = samples_of(name), AutoEns.fit_sample
    needs_mlflow = any("import mlflow" in code for code in samples)

    def fit_briefly(self, *arguments, **options):
        learners = self.learners or ["linear", "decision_tree"]
        self.set_params(learners=learners, max_trials=len(learners), time_budget=None, n_jobs=0)
        return fit_sample(self.set_params(tracking=self.tracking and needs_mlflow), *arguments, **options)

    monkeypatch.setattr(AutoEns, "fit_sample", fit_briefly)
    given["model"].save("model.autoens")
    names = dict(given)
    for number, code in enumerate(samples, 1):
        exec(compile(code, f"{name}, sample {number}", "exec"), names)


@pytest.mark.parametrize("name", PAGES)
def test_the_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
