"""MLflow's own pages and model server, each on a free port of 127.0.0.1."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests

from autoens import load

PATIENCE_SECONDS = 180


@contextmanager
def serving(*arguments, **variables):
    """Runs `python -m ARGUMENTS --port N` until it is healthy, and yields its address and processes."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # MLflow starts uvicorn by name.
    variables |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command, url = [sys.executable, "-m", *arguments, "--port", str(port)], f"http://127.0.0.1:{port}"
    server = psutil.Popen(command, env=os.environ | variables, stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _is_healthy(url):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)
        yield url, [server, *server.children(recursive=True)]
    finally:
        for process in [*server.children(recursive=True), server] if server.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def _is_healthy(url):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/health", timeout=PATIENCE_SECONDS).ok
    return False


def test_the_ui_shows_the_search_its_trials_and_its_model(classifier, page_of, capfd):
    with serving("autoens", "ui", "--tracking-uri", classifier.summary_.tracking_uri) as (url, processes):
        sockets = [one for process in processes for one in process.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

        # Other tests add experiments to this store, so the printed link may lead to a later one.
        link = re.search(rf"{url}/\S+", capfd.readouterr().err)[0]
        page = page_of(re.sub(r"experiments/\d+/runs", "experiments/1/runs", link))
        parent = page.get_by_role("link", name="left <b>us</b> by log_loss")
        parent.wait_for()
        page.get_by_role("link", name="ensemble").first.wait_for()
        page.locator(".ag-cell").filter(has=parent).get_by_role("button").first.click()
        page.get_by_role("link", name=f"{classifier.summary_.trials[-1].number:03} recipe").wait_for()
        page.close()


def test_the_model_server_answers_as_the_loaded_model_does(classifier, customers):
    classifier.save("model.autoens")
    model, (X, _) = load("model.autoens"), customers(60, 1)
    X.loc[:9, "plan"] = "never seen"
    for place, column in enumerate(X):
        X[column] = X[column].mask(X.index % 12 == place)
    records = json.loads(X.to_json(orient="records", date_format="iso"))
    split = json.loads(X.to_json(orient="split", date_format="iso", index=False))

    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/churn/1",
        "--env-manager",
        "local",
        "-h",
        "127.0.0.1",
    ]
    with serving(*command, MLFLOW_TRACKING_URI=classifier.summary_.tracking_uri) as (url, _):

        def ask(**body):
            answer = requests.post(f"{url}/invocations", json=body, timeout=PATIENCE_SECONDS)
            assert answer.ok, answer.text
            return answer.json()["predictions"]

        for form in ({"dataframe_records": records}, {"dataframe_split": split}, {"inputs": records}):
            assert ask(**form) == model.predict(X).tolist()
        for rows in (slice(None), *(slice(row, row + 1) for row in range(6))):
            answers = ask(dataframe_records=records[rows], params={"probabilities": True})
            expected = model.predict_proba(X[rows])[:, 1]
            assert np.array([answer["proba_yes"] for answer in answers]) == pytest.approx(expected)
