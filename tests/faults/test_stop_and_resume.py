"""Stopping a search, and going on with it in its run folder."""

import json
import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from faulty import HELD_STEP, STEPS, learner_trials, ridge, search, table
from typer.testing import CliRunner

from autoens import AutoEnsError, InputError, load
from autoens.cli import app
from autoens.search import ledger


def resume(**settings):
    return search(**{"run_dir": "run", "n_jobs": 0} | settings)


def marks(trials):
    """No trial that ran again would take exactly as long."""
    return [(trial.number, trial.params, trial.seconds) for trial in trials]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("time_budget", [600, None])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_returns_and_saves_the_best_ensemble_so_far(apart, gate, number, time_budget):
    running = apart(lambda: search(learners=[ridge(gate)], run_dir="run", time_budget=time_budget))
    worker = gate.visitor()
    if number == signal.SIGTERM:  # A service manager sends it to every process.
        worker.send_signal(number)
    os.kill(running.process.pid, number)
    model = running.result()
    assert [trial.status for trial in learner_trials(model)][: HELD_STEP + 1] == [
        *["complete"] * HELD_STEP,
        "stopped",
    ]
    assert any("interrupted" in note for note in model.summary_.notes)
    X, y = table(seed=1)
    assert model.score(X, y) > 0.9
    np.testing.assert_array_equal(load("run/model.autoens", trust=True).predict(X), model.predict(X))

    finished = [trial for trial in learner_trials(resume()) if trial.status == "complete"]
    assert [trial.params["step"] for trial in finished] == list(range(STEPS))


def test_after_sigkill_no_trial_is_lost_or_repeated(apart, gate):
    running = apart(lambda: search(learners=[ridge(gate)], run_dir="run", random_state=None))
    gate.visitor()
    running.kill()
    events = map(json.loads, Path("run/journal.jsonl").read_text().splitlines())
    before = [event["trial"]["seconds"] for event in events if "trial" in event]
    assert len(before) == HELD_STEP
    # What a kill in the middle of a write leaves behind.
    with Path("run/journal.jsonl").open("a") as journal:
        journal.write('{"elapsed": 1.5, "trial": {"num')
    Path("run/fits/99.0.models").write_bytes(b"PK")

    trials = learner_trials(resume(random_state=None))
    assert [trial.params["step"] for trial in trials] == list(range(STEPS))
    assert [trial.seconds for trial in trials[:HELD_STEP]] == before
    assert not Path("run/fits/99.0.models").exists()


def test_more_trials_extend_a_finished_run():
    first = learner_trials(resume(max_trials=2))
    second = learner_trials(resume(max_trials=5))
    assert marks(second[:2]) == marks(first)
    assert [trial.params["step"] for trial in second] == list(range(5))


def test_a_spent_budget_gives_no_new_trial_and_a_further_one_does():
    first = learner_trials(resume(max_trials=2))
    with Path("run/journal.jsonl").open("a") as journal:
        journal.write('{"elapsed": 600}\n')
    assert marks(learner_trials(resume(time_budget=600))) == marks(first)
    assert len(learner_trials(resume(time_budget=1200))) == STEPS


@pytest.mark.parametrize("change", [{"metric": "mae"}, {"max_latency_ms": 1000}])
def test_another_metric_or_latency_limit_redoes_only_the_recipe(change):
    first, second = resume(), resume(**change)
    assert marks(learner_trials(second)) == marks(learner_trials(first))
    assert len(second.summary_.trials) > len(first.summary_.trials)
    assert second.score(*table(seed=1)) > 0.95


def test_no_score_by_the_earlier_metric_stays_on_the_leaderboard():
    resume(metric="rmse")
    model = resume(metric="r2")
    y = table()[1][model.oof_rows_]
    for trial in learner_trials(model):
        errors = model.oof_predictions_[trial.number][:, 0] - y
        assert trial.score == pytest.approx(1 - np.mean(errors**2) / y.var())
    recipes = model.leaderboard_.query("learner == 'recipe'")["score"]
    assert recipes.isna().any()
    assert model.score_ > 0.95


@pytest.mark.parametrize(
    ("change", "named"),
    [({"data": table(seed=1)}, "data"), ({"random_state": 1}, "seed"), ({"cv": 3}, "folds")],
)
def test_a_different_problem_is_refused_and_the_folder_is_unharmed(change, named):
    resume(max_trials=1)
    before = contents("run")
    with pytest.raises(InputError, match=f"different {named}"):
        resume(**change)
    assert contents("run") == before


def test_a_second_process_is_refused_and_the_first_goes_on(apart, gate):
    running = apart(lambda: search(learners=[ridge(gate)], run_dir="run"))
    gate.visitor()
    with pytest.raises(InputError, match="Another search is using"):
        resume()
    assert "Another search is using" in CliRunner().invoke(app, ["log", "run"]).stderr
    gate.open()
    assert len(learner_trials(running.result())) == STEPS


def test_a_folder_with_someones_files_is_refused_and_left_alone():
    Path("run").mkdir()
    Path("run/thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        resume()
    with pytest.raises(InputError, match="is a folder"):
        search(max_trials=1, n_jobs=0).save("run")
    assert contents("run") == {Path("run/thesis.txt"): b"mine"}


def test_files_that_are_added_to_a_run_folder_stay():
    resume(max_trials=1)
    added = [Path("run/notes.txt"), Path("run/fits/notes.txt")]
    for path in added:
        path.write_text("mine")
    resume(max_trials=2)
    assert all(path.read_text() == "mine" for path in added)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", '{"format": 2}', "newer autoens"),
        ("run.json", "{", "damaged"),
        ("run.json", '{"format": 1}', "damaged"),
        ("journal.jsonl", "nonsense\n", "damaged"),
        ("journal.jsonl", "{}\n", "damaged"),
        ("fits/0.0.oof", "", "damaged"),
    ],
)
def test_a_damaged_or_newer_run_folder_gets_a_clear_error(name, text, message):
    resume(max_trials=1)
    Path("run", name).write_text(text)
    with pytest.raises(InputError, match=message):
        resume()


def test_a_failed_fit_leaves_the_earlier_model_intact():
    np.savetxt("train.csv", np.column_stack(table()), delimiter=",", header="a,b,c,d,y", comments="")
    Path("model.autoens").write_text("earlier")
    options = "--target y --max-trials 1 --n-jobs 0 --no-tracking --learners lightgbm(num_leaves=-1)"
    result = CliRunner().invoke(app, ["fit", "train.csv", *options.split()])
    assert result.exit_code == 1
    assert "Every trial failed" in result.stderr
    assert Path("model.autoens").read_text() == "earlier"


def test_a_full_disk_gives_a_clear_error_and_harms_no_earlier_model(apart):
    def on_a_full_disk(room, work):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        work()

    first = resume(max_trials=2)
    saved = Path("run/model.autoens").read_bytes()
    room = Path("run/journal.jsonl").stat().st_size + 100  # The next line is cut short.
    with pytest.raises(AutoEnsError, match=r"Cannot write to the run folder .*: File too large"):
        apart(lambda: on_a_full_disk(room, lambda: search(run_dir="run"))).result()
    with pytest.raises(AutoEnsError, match=r"Cannot write run/model\.autoens: File too large"):
        apart(lambda: on_a_full_disk(100, lambda: first.save("run/model.autoens"))).result()
    assert Path("run/model.autoens").read_bytes() == saved
    assert not list(Path("run").glob(".*"))

    trials = learner_trials(resume())
    assert marks(trials[:2]) == marks(learner_trials(first))
    assert len(trials) == STEPS


def test_the_run_folder_keeps_to_its_size_by_dropping_the_poorest_models(monkeypatch):
    monkeypatch.setattr(ledger, "DISK_BYTES", 1)
    first = resume()
    assert not Path("run/fits/0.0.models").exists()
    second = resume()
    assert marks(learner_trials(second)) == marks(learner_trials(first))
    assert second.score(*table(seed=1)) > 0.95
