"""Kills a search at random moments, resumes it each time, and checks that nothing is lost or repeated.

python examples/benchmark/crashes.py --kills 20
"""

import argparse
import json
import random
import time
from collections import Counter
from contextlib import chdir
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from scale import generated

from autoens import AutoEnsClassifier


def search(rows: int, budget: float, starting: Event | None = None) -> AutoEnsClassifier:
    X, y = generated(rows, 20)
    if starting:
        starting.set()
    return AutoEnsClassifier(budget, run_dir="run", random_state=0, verbose=0).fit(X, y)


def journalled() -> list[dict[str, Any]]:
    journal = Path("run/journal.jsonl")
    events = map(json.loads, journal.read_bytes().split(b"\n")[:-1] if journal.exists() else [])
    return [event["trial"] for event in events if "trial" in event]


def crash(rows: int, budget: float, after: float) -> int:
    """Returns how many of the search's processes outlive it."""
    context = get_context("spawn")
    starting = context.Event()
    process = context.Process(target=search, args=(rows, budget, starting))
    process.start()
    starting.wait()
    time.sleep(after)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.join()
    time.sleep(0.5)
    return sum(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--longest", type=float, default=8, help="the latest moment for a kill, in seconds")
    given, moments = parser.parse_args(), random.Random(0)
    with TemporaryDirectory() as folder, chdir(folder):
        finished: list[dict[str, Any]] = []
        for kill in range(given.kills):
            # Each session has a few seconds for trials, beyond the tenth that a resume keeps for its recipe.
            used = max((trial["elapsed"] for trial in finished), default=0)
            after = moments.uniform(0, given.longest)
            orphans = crash(given.rows, (used + given.longest) / 0.9, after)
            assert journalled()[: len(finished)] == finished, "a finished trial was lost"
            assert not orphans, "a worker outlived the search"
            finished = journalled()
            print(f"kill {kill + 1:2} after {after:4.1f} s: {len(finished)} trials so far", flush=True)
        check(search(given.rows, (used + 2 * given.longest) / 0.9), finished)


def check(model: AutoEnsClassifier, finished: list[dict[str, Any]]) -> None:
    import mlflow

    trials = model.summary_.trials
    kept = [(trial.number, trial.status, trial.seconds) for trial in trials[: len(finished)]]
    assert kept == [(trial["number"], trial["status"], trial["seconds"]) for trial in finished]
    tried = Counter(
        json.dumps([trial.learner, trial.params], sort_keys=True)
        for trial in trials
        if trial.learner != "recipe" and trial.status != "stopped"
    )
    print(f"{len(trials)} trials, of which {tried.total() - len(tried)} repeat an earlier configuration")
    client = mlflow.MlflowClient(model.summary_.tracking_uri)
    runs = client.search_runs([client.get_run(model.run_id_).info.experiment_id], max_results=50_000)
    logged = sorted(int(run.data.tags["trial"]) for run in runs if run.info.run_id != model.run_id_)
    assert logged == sorted(trial.number for trial in trials), "MLflow lacks a trial, or has one twice"
    print("No finished trial was lost, and MLflow has each once.")


if __name__ == "__main__":
    main()
