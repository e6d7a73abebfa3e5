"""Searches on a real `dask scheduler` and real `dask worker` processes."""

import importlib
import os
from pathlib import Path

import numpy as np
import pytest
from faulty import PATIENCE_SECONDS, STEPS, failing, has_ended, learner_trials, ridge, search, table, wait_for

from autoens import InputError

distributed = pytest.importorskip("distributed")

PRIVATE_PLUGIN = """
from autoens.plugin import Learner

def fit(params, train, context): ...

LEARNER = Learner("private", fit)
"""


@pytest.fixture(scope="module")
def client(serve, free_port):
    address = f"tcp://127.0.0.1:{free_port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        serve("dask", "scheduler", "--port", free_port, *local)
        for _ in range(2):
            serve("dask", "worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", ".", *local)
    with distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=PATIENCE_SECONDS)
        yield client


def test_in_trial_count_mode_dask_and_local_workers_give_the_same_model(client, apart):
    settings = {"learners": ["lightgbm", "linear"], "time_budget": None, "max_trials": 5}
    local = apart(lambda: search(**settings))
    remote, local = search(scheduler=client, **settings), local.result()
    X = table(seed=1)[0]
    np.testing.assert_array_equal(remote.predict(X), local.predict(X))
    assert [(trial.params, trial.score) for trial in remote.summary_.trials] == [
        (trial.params, trial.score) for trial in local.summary_.trials
    ]
    assert client.status == "running"
    wait_for(lambda: not client.who_has())


def test_a_worker_that_lacks_a_plugin_is_named_before_the_search(client, monkeypatch, tmp_path):
    Path("private_plugin.py").write_text(PRIVATE_PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="lacks the plugin of learner 'private'") as caught:
        search(learners=[importlib.import_module("private_plugin").LEARNER], scheduler=client)
    assert all(address in str(caught.value) for address in client.nthreads())


def test_a_learner_that_exits_does_not_take_the_dask_worker_with_it(client):
    workers = client.nthreads()
    model = search(learners=[failing("exits"), ridge()], max_trials=2, scheduler=client)
    notes = {trial.learner: trial.note for trial in learner_trials(model)}
    assert notes == {"exits": "the worker exited with status 3", "ridge": ""}
    assert client.nthreads() == workers


def test_the_jobs_of_a_killed_search_end_on_the_cluster(client, apart, gate):
    address = client.scheduler.address
    running = apart(lambda: search(learners=[ridge(gate)], scheduler=address))
    fitting = gate.visitor()
    running.kill()
    wait_for(lambda: has_ended(fitting))


def test_a_scheduler_that_is_down_gets_a_clear_error(monkeypatch, dead_port):
    monkeypatch.setattr("autoens.workers.dask.CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        search(scheduler=f"tcp://127.0.0.1:{dead_port}")


def test_a_worker_killed_mid_search_costs_no_trial(client, apart, gate):
    """This comes last, as the cluster is then a worker short."""
    address = client.scheduler.address
    running = apart(lambda: search(learners=[ridge(gate)], scheduler=address))
    fitting = gate.visitor()
    assert fitting.ppid() in client.run(os.getpid).values()
    fitting.parent().kill()
    wait_for(lambda: has_ended(fitting))
    gate.open()
    assert [trial.status for trial in learner_trials(running.result())] == ["complete"] * STEPS
