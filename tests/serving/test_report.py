from pathlib import Path

import numpy as np
import pytest

from autoens import AutoEnsClassifier, load
from autoens.report.text import number


@pytest.fixture
def opened(page_of):
    def opened(report):
        report.save("report.html")
        page = page_of(Path("report.html").absolute().as_uri())
        page.wait_for_function("[...document.querySelectorAll('.plot')].every(p => p.querySelector('svg'))")
        assert page.errors == []
        assert page.requests == [page.url]
        return page

    return opened


def titles(page):
    return set(page.locator("figure h3").all_inner_texts())


def test_a_classifiers_report_is_whole_and_keeps_names_as_text(opened, classifier, customers):
    classifier.save("model.autoens")
    page = opened(load("model.autoens").report(*customers(200, 1)))
    summary = classifier.summary_

    scores = [summary.score, summary.trial(summary.best_single).score, summary.baseline_score]
    assert page.locator(".scores strong").all_inner_texts() == [number(score) for score in scores]
    assert page.locator("#recipe li").count() == len(classifier.recipe_.members)
    assert {"Score over time", "ROC", "Precision and recall", "Lift", "Calibration", "Confusion"} <= titles(
        page
    )
    assert page.locator("#parameters figure").count() > 0
    assert page.inner_text("h1") == "Predicting left <b>us</b>"
    assert "<script>alert(1)</script>" in page.locator("#importance .ytick").all_text_contents()


def test_a_regressors_report_shows_residuals_boosting_and_diversity(opened, regressor):
    page = opened(regressor.report())
    assert {"Residuals", "Actual against predicted", "Boosting"} <= titles(page)
    assert ("Diversity of the members" in titles(page)) == (len(regressor.recipe_.members) > 1)
    assert "--data FILE" in page.inner_text("#importance")


def test_many_classes_and_a_leak_are_reported(opened, quick):
    X = np.random.default_rng(0).normal(size=(300, 3))
    X[:, 0] = labels = np.arange(300) % 9
    with pytest.warns(UserWarning, match="x0"):
        model = AutoEnsClassifier(**quick).fit(X, [f"<i>{label}" for label in labels])
    page = opened(model.report())
    assert "x0" in page.inner_text("#score .warning")
    assert "<i>0" in page.locator("#quality .legendtext").all_text_contents()


def test_a_notebook_shows_the_report_in_a_frame(page_of, regressor):
    Path("notebook.html").write_text(
        f"<meta charset=utf-8>{regressor.report()._repr_html_()}", encoding="utf-8"
    )
    page = page_of(Path("notebook.html").absolute().as_uri())
    page.frame_locator("iframe").locator("#quality .main-svg").first.wait_for()
    assert page.errors == []
