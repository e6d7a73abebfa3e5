"""The main loop of a worker process."""

from __future__ import annotations

import joblib

from autoens.fitting import Fitter, Result
from autoens.workers.child import connect_to_parent


def main() -> None:
    receive, send = connect_to_parent()
    fitter = Fitter(joblib.load(receive(), mmap_mode="r"))
    while True:
        try:
            job = receive()
        except Exception as error:
            send(Result(0.0, error=f"the worker cannot load this learner: {error}"))
        else:
            send(fitter.run(job))


if __name__ == "__main__":
    main()
