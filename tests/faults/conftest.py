"""Real processes for the tests of faults, each ended when its test ends."""

import multiprocessing
import pickle
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cloudpickle
import psutil
import pytest

sys.path.append(str(Path(__file__).parent))

import faulty

# A server that has done the imports makes each process cost milliseconds, and not seconds.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["pytest", "autoens.estimators", "autoens.run", "autoens.cli"])


class Apart:
    """A function that runs in a process of its own, which has none of pytest's threads or MLflow's state."""

    def __init__(self, work):
        self._pipe, theirs = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=faulty.answer, args=(cloudpickle.dumps(work), theirs))
        self.process.start()
        theirs.close()

    def result(self):
        assert self._pipe.poll(faulty.PATIENCE_SECONDS), "the process hangs"
        outcome = pickle.loads(self._pipe.recv_bytes())
        self.process.join()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self):
        self.process.kill()
        self.process.join()


@pytest.fixture
def apart():
    started = []

    def start(work):
        started.append(Apart(work))
        return started[-1]

    yield start
    for one in started:
        one.kill()


@pytest.fixture
def gate(_scratch_directory):
    return faulty.Gate()


class Server:
    """A Python module that runs as a program, with its output in a file."""

    def __init__(self, arguments, folder):
        with (folder / "output.log").open("w") as log:
            command = [sys.executable, "-m", *map(str, arguments)]
            self.process = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in (self.process, *self.process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    started = []

    def start(*arguments):
        started.append(Server(arguments, tmp_path_factory.mktemp("server")))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture(scope="module")
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def dead_port():
    """It is ours, and nothing listens there."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
