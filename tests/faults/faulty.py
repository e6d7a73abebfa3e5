"""Learners that go wrong on request, and a small search to put them in. Workers import this module too."""

import ctypes
import os
import pickle
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import cloudpickle
import numpy as np
import psutil

from autoens.plugin import Learner

PATIENCE_SECONDS = 40
STEPS, HELD_STEP = 5, 3
"""So few trials that none is kept for boosting a member."""


def table(seed=0, rows=200):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    return X, X @ [3.0, -2.0, 1.0, 0.0] + random.normal(scale=0.3, size=rows)


def search(data=None, **settings):
    from autoens import AutoEnsRegressor

    usual = {"max_trials": STEPS, "learners": [ridge()], "cv": 2, "n_jobs": 1, "tracking": False}
    model = AutoEnsRegressor(**{"time_budget": 600, "random_state": 0, "verbose": 0} | usual | settings)
    return model.fit(*data or table())


def learner_trials(model):
    return [trial for trial in model.summary_.trials if trial.learner != "recipe"]


@dataclass
class Line:
    slopes: np.ndarray

    def predict(self, X):
        return X @ self.slopes[:, None]


def ridge(gate=None, while_held=lambda: time.sleep(0.02)):
    """A sound learner with a fixed list of trials. One of them waits for as long as the gate is shut."""

    def fit(params, train, context):
        if gate and params["step"] == HELD_STEP:
            gate.hold(while_held)
        penalty = 10.0 ** (3 - params["step"]) * np.eye(train.X.shape[1])
        return Line(np.linalg.solve(train.X.T @ train.X + penalty, train.X.T @ train.y))

    steps = [{"step": step} for step in range(2 * STEPS)]
    return Learner("ridge", fit, openings=lambda info: steps, view="native")


class Gate:
    """Lets a test act at a known point of a search."""

    def __init__(self):
        self._shut, self._visitor = Path("gate").absolute(), Path("visitor").absolute()
        self._shut.touch()

    def hold(self, while_held):
        if self._shut.exists():
            self._visitor.write_text(str(os.getpid()))
        while self._shut.exists():
            while_held()

    def visitor(self):
        """Waits for a worker to reach the gate, and returns it."""
        return psutil.Process(int(wait_for(lambda: self._visitor.exists() and self._visitor.read_text())))

    def open(self):
        self._shut.unlink()


def _raise():
    raise ArithmeticError("on request")


def _eat_memory():
    held = [np.ones(10_000_000) for _ in range(12)]
    while held:
        pass


FAULTS = {
    "raises": _raise,
    "hangs": lambda: time.sleep(1e6),
    "exits": lambda: os._exit(3),
    "crashes": os.abort,
    "eats": _eat_memory,
    "nan": lambda: Line(np.full(4, np.nan)),
}


def failing(fault):
    return Learner(fault, lambda params, train, context: FAULTS[fault](), view="native")


def block_in_native_code():
    """With a process of its own, and with the interpreter lock held, so that no Python can tidy up."""
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    ctypes.PyDLL(None).sleep(600)


def as_in_a_notebook():
    """A kernel has threads, which rule out a fork."""
    threading.Thread(target=threading.Event().wait, daemon=True).start()


def wait_for(condition):
    given_up_at = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < given_up_at, "waited in vain"
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def answer(work, pipe):
    """The main function of a process that a test has started."""
    try:
        outcome = pickle.loads(work)()
    except Exception as error:
        outcome = error
    pipe.send_bytes(cloudpickle.dumps(outcome))
