"""How workers start, what they inherit, and that none outlives the search."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import psutil
import pytest
from faulty import (
    PATIENCE_SECONDS,
    as_in_a_notebook,
    block_in_native_code,
    has_ended,
    learner_trials,
    ridge,
    search,
    table,
    wait_for,
)

from autoens.plugin import Learner
from autoens.services import services_for
from autoens.settings import Settings
from autoens.workers import memory
from autoens.workers.forking import can_fork

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from optuna import Trial

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Forks and cgroups are used on Linux only.")

UNGUARDED_SCRIPT = """
import threading
from faulty import as_in_a_notebook, learner_trials, search

print("started", end=" ")
forked = search(max_trials=1)
as_in_a_notebook()
fresh = search(max_trials=1)
print(*(trial.status for model in (forked, fresh) for trial in learner_trials(model)))
"""


@pytest.mark.parametrize("start", [lambda: None, as_in_a_notebook], ids=["fork", "new interpreter"])
def test_no_process_outlives_a_killed_search(apart, gate, start):
    running = apart(lambda: (start(), search(learners=[ridge(gate, block_in_native_code)], n_jobs=2)))
    wait_for(gate.visitor().children)
    family = running.descendants()
    assert len(family) >= 3
    running.kill()
    wait_for(lambda: all(map(has_ended, family)))


def test_a_finished_search_leaves_no_process_file_or_handler_behind(apart, tmp_path):
    def work():
        import tempfile

        tempfile.tempdir = str(tmp_path)
        me, handler = psutil.Process(), signal.getsignal(signal.SIGTERM)
        files = me.num_fds()
        search(n_jobs=2)
        wait_for(lambda: me.num_fds() == files)
        return me.children(), signal.getsignal(signal.SIGTERM) == handler

    assert apart(work).result() == ([], True)
    assert not list(tmp_path.iterdir())


def test_the_next_search_clears_away_the_temporary_folder_of_a_killed_one(apart, gate, tmp_path):
    def work():
        import tempfile

        tempfile.tempdir = str(tmp_path)
        search(learners=[ridge(gate)])

    (tmp_path / "autoens-notes").mkdir()
    running = apart(work)
    gate.visitor()
    running.kill()
    assert len(list(tmp_path.glob("autoens-*"))) == 2
    gate.open()
    apart(work).result()
    assert [path.name for path in tmp_path.glob("autoens-*")] == ["autoens-notes"]


def test_a_fork_holds_no_file_pipe_or_handler_of_its_parent(apart):
    def report(params, train, context):
        held = [os.readlink(path) for path in Path("/proc/self/fd").iterdir() if path.exists()]  # noqa: PTH115
        pipes = {target for target in held if target.startswith("pipe:")} - {os.readlink("/proc/self/fd/2")}  # noqa: PTH115
        files = [target for target in held if target.endswith((".lock", "mine.txt"))]
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGUSR1)]
        raise RuntimeError(len(pipes), files, any(map(callable, handlers)), np.geterr()["under"])

    def work():
        signal.signal(signal.SIGUSR1, lambda *_: None)
        with Path("mine.txt").open("w"), np.errstate(under="warn"):
            assert can_fork()
            return learner_trials(search(learners=[ridge(), Learner("spy", report)], n_jobs=2, run_dir="run"))

    (note,) = (trial.note for trial in apart(work).result() if trial.learner == "spy")
    assert note == "RuntimeError: (3, [], False, 'ignore')"  # Two for messages, and the lifeline.


def test_a_fork_can_use_threads_after_its_parent_has(apart):
    def work():
        from lightgbm import LGBMRegressor

        threaded = LGBMRegressor(n_estimators=5, n_jobs=2, verbose=-1)
        threaded.fit(*table(rows=2000))
        assert can_fork()
        return learner_trials(search(learners=[threaded], max_trials=1))

    assert [trial.status for trial in apart(work).result()] == ["complete"]


def test_the_callers_memory_does_not_count_against_a_fork(apart):
    def work():
        held, memory.for_jobs = np.ones(40_000_000), lambda: 200e6
        slow = ridge()
        pause = Learner("pause", lambda *given: (wait_a_little(), slow.fit({"step": 3}, *given[1:]))[1])
        return learner_trials(search(learners=[pause], max_trials=1)), held.sum()

    def wait_a_little():
        import time

        time.sleep(0.2)

    assert [trial.status for trial in apart(work).result()[0]] == ["complete"]


def test_the_threads_of_polars_rule_out_a_fork(apart):
    pytest.importorskip("polars")

    def work():
        before = can_fork()
        import polars

        polars.DataFrame({"a": range(100_000)}).lazy().group_by("a").len().collect()
        return before, can_fork()

    assert apart(work).result() == (True, False)


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(UNGUARDED_SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    printed = subprocess.check_output(
        [sys.executable, "script.py"], env=environment, text=True, timeout=PATIENCE_SECONDS
    )
    assert printed == "started complete complete\n"


def test_a_learner_may_be_annotated_with_names_that_only_a_type_checker_imports(apart):
    def work():
        @dataclass
        class Mean:
            value: ArrayLike

            def predict(self, X: ArrayLike):
                return np.full((len(X), 1), self.value)

        def fit(params, train, context) -> Mean:
            return Mean(train.y.mean() + params.get("shift", 0))

        def space(trial: Trial, info):
            return {"shift": trial.suggest_float("shift", -1, 1)}

        model = search(learners=[Learner("mean", fit, space)], max_trials=1)
        return [trial.status for trial in learner_trials(model)]

    assert apart(work).result() == ["complete"]


def test_searches_run_side_by_side_under_cross_val_score(apart):
    def work():
        from joblib.externals.loky import get_reusable_executor
        from sklearn.model_selection import cross_val_score

        from autoens import AutoEnsRegressor

        model = AutoEnsRegressor(None, max_trials=1, learners=["linear"], cv=2, tracking=False)
        scores = cross_val_score(model, *table(), cv=2, n_jobs=2, error_score="raise")
        get_reusable_executor().shutdown()
        return scores

    assert min(apart(work).result()) > 0.95


def test_there_is_one_worker_for_each_core_that_the_process_may_use(apart):
    def work():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        with services_for(Settings(tracking=False)) as services:
            return services.pool.size

    assert apart(work).result() == 1


@pytest.mark.parametrize(
    ("line", "folder", "limit", "usage", "prefix"),
    [
        ("0::/pod/box", "pod", "memory.max", "memory.current", ""),
        ("4:memory:/pod/box", "memory/pod", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ],
    ids=["cgroups 2", "cgroups 1"],
)
def test_a_containers_memory_limit_is_honoured(monkeypatch, tmp_path, line, folder, limit, usage, prefix):
    group = tmp_path / folder
    group.mkdir(parents=True)
    (group / limit).write_text("300000000\n")
    (group / usage).write_text("200000000\n")
    (group / "memory.stat").write_text(f"{prefix}inactive_file 30000000\n{prefix}active_file 20000000\n")
    Path("cgroup").write_text(f"{line}\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "cgroup")
    assert memory.available() == 150_000_000


def test_a_trial_too_large_for_the_memory_is_fitted_on_a_sample(monkeypatch):
    monkeypatch.setattr(memory, "for_jobs", lambda: 2 * 0.75 * memory.COPIES * 2000 * (4 * 4 + 8))
    (trial,) = learner_trials(search(table(rows=2000), max_trials=1, n_jobs=0))
    assert trial.status == "complete"
    assert "fitted on 50% of the rows" in trial.note
