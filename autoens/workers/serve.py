"""The main loop of a worker process."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from autoens.fitting import Fitter, Result
from autoens.workers import sharing
from autoens.workers.child import connect_to_parent


def main() -> None:
    receive, send = connect_to_parent()
    with suppress(OSError):  # If Linux must kill for memory, it takes a worker and not the search.
        Path("/proc/self/oom_score_adj").write_text("1000")
    data, memory = receive()
    fitter = Fitter(sharing.read(data), memory)
    while True:
        try:
            job = receive()
        except Exception as error:
            send(Result(0.0, error=f"the worker cannot load this learner: {error}"))
        else:
            send(fitter.run(job))


if __name__ == "__main__":
    main()
