"""What a search shows as it runs, and when it ends."""

import io
import re
from contextlib import redirect_stderr

import pytest
from sklearn.datasets import load_diabetes

from autoens import AutoEnsRegressor

X, Y = load_diabetes(return_X_y=True, as_frame=True)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def search(quick_settings):
    def run(stream, **settings):
        with redirect_stderr(stream):
            model = AutoEnsRegressor(**quick_settings | settings).fit(X, Y)
        return model, stream.getvalue()

    return run


def test_a_pipe_gets_plain_lines_with_the_time_left_the_best_score_and_the_leaders(search):
    _, shown = search(io.StringIO(), verbose=1, time_budget=600)
    assert shown.startswith("442 rows. Target target (regression), by rmse, on 3 folds.\n  number: age, sex")
    progress = (
        r"^Tuning .*: \d+ s left, \d+ trials, best rmse [\d.]+\. Leading: (linear|decision_tree) [\d.]+"
    )
    assert re.search(progress, shown, re.MULTILINE)
    assert "\x1b" not in shown


def test_a_terminal_is_redrawn_unasked_and_gets_its_cursor_back(search, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    _, shown = search(Terminal())
    hidden, restored = shown.index("\x1b[?25l"), shown.rindex("\x1b[?25h")
    assert hidden < shown.index("Leading:") < restored < shown.index("Recipe:")


@pytest.mark.parametrize(("stream", "verbose"), [(io.StringIO, None), (Terminal, 0)])
def test_nothing_shows_in_a_pipe_by_default_or_when_told_to_be_quiet(search, capsys, stream, verbose):
    assert search(stream(), verbose=verbose)[1] == capsys.readouterr().out == ""


def test_the_summary_sets_the_score_beside_the_best_model_and_a_baseline(search, tmp_path):
    model, shown = search(io.StringIO(), verbose=1, tracking=True)
    best = model.leaderboard_.query("learner != 'recipe'").iloc[0]
    summary = " ".join(shown.split())
    assert f"ensemble {model.score_:.2f} best single model {best.score:.2f} {best.learner}" in summary
    assert f"naive baseline {Y.std(ddof=0):.2f}" in summary
    assert str(model.recipe_) in shown
    assert f"autoens ui --tracking-uri sqlite:///{tmp_path / 'mlflow.db'}" in shown
