"""A learner that goes wrong costs its own trial, and nothing else."""

import faulthandler
import resource
import threading

import pytest
from faulty import FAULTS, as_in_a_notebook, failing, learner_trials, ridge, search, table

from autoens import SearchError
from autoens.plugin import Learner
from autoens.workers import memory, processes

REASONS = {
    "raises": "ArithmeticError: on request",
    "hangs": "no sign of work",
    "exits": "exited with status 3",
    "crashes": "ended by signal 6",
    "eats": "out of memory",
    "nan": "NaN",
}


@pytest.mark.parametrize("start", [lambda: None, as_in_a_notebook], ids=["fork", "new interpreter"])
def test_each_fault_loses_only_its_trial_and_gives_its_reason(apart, start):
    def work():
        start()
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        processes.STALL_SECONDS, memory.for_jobs = 1.0, lambda: 400e6
        learners = [*map(failing, FAULTS), ridge()]
        return search(learners=learners, time_budget=None, max_trials=len(learners) + 4, n_jobs=2)

    model = apart(work).result()
    trials = {trial.learner: trial for trial in learner_trials(model)}
    for fault, reason in REASONS.items():
        assert trials[fault].status == "failed"
        assert reason in trials[fault].note
    assert [trial.status for trial in learner_trials(model) if "ridge" in trial.learner] == ["complete"] * 5
    assert model.score(*table(seed=1)) > 0.95


def test_a_learner_that_ignores_the_deadline_is_killed(apart):
    settings = {"learners": [failing("hangs"), "linear"], "time_budget": 2, "n_jobs": 2}
    model = apart(lambda: search(**settings)).result()
    assert {trial.status for trial in learner_trials(model) if trial.learner == "hangs"} <= {"stopped"}
    assert model.score(*table(seed=1)) > 0.95


def test_a_learner_that_cannot_be_pickled_fails_alone(apart):
    def work():
        lock = threading.Lock()
        locked = Learner("locked", lambda params, train, context: lock)
        return learner_trials(search(learners=[locked, ridge()], max_trials=2))

    notes = {trial.learner: trial.note for trial in apart(work).result()}
    assert "cannot be sent to a worker" in notes["locked"]
    assert notes["ridge"] == ""


def test_when_every_trial_fails_the_error_gives_the_causes(apart):
    with pytest.raises(SearchError, match="Every trial failed") as caught:
        apart(lambda: search(learners=[failing("raises"), failing("exits")])).result()
    assert REASONS["raises"] in str(caught.value)
    assert REASONS["exits"] in str(caught.value)


def test_a_budget_too_short_for_a_search_gives_a_real_model_and_says_so(apart):
    model = apart(lambda: search(learners=None, time_budget=0.001, max_trials=None)).result()
    assert any("no time for a search" in note for note in model.summary_.notes)
    assert model.score(*table(seed=1)) > 0.5
