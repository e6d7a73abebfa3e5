"""The main loop of the tracking process. Each message names a method of `Mirror`, and has one reply."""

import time
import warnings
from typing import Any, NamedTuple

from autoens.tracking.place import without_passwords
from autoens.workers.child import connect_to_parent

REST_SECONDS = 30.0
"""After a fault, trials are not offered to the store for this long. The end makes up for them."""


class Reply(NamedTuple):
    run_id: str | None
    fault: str | None
    seconds: float


class Session:
    def __init__(self) -> None:
        from autoens.tracking.mirror import Mirror

        self._mirror = Mirror()
        self._beginning: tuple[Any, ...] = ()
        self._fault: str | None = None
        self._rests_until = 0.0

    def answer(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        started = time.monotonic()
        if method == "begin":
            self._beginning = arguments
        if method != "log_trial" or started >= self._rests_until:
            try:
                if self._fault:  # A call that failed may have half happened, so ask the store what it has.
                    self._mirror.begin(*self._beginning)
                getattr(self._mirror, method)(*arguments)
                self._fault = None
            except Exception as error:
                first_line = without_passwords(str(error)).partition("\n")[0]
                self._fault = f"{type(error).__name__}: {first_line[:300].rstrip('.')}"
                self._rests_until = time.monotonic() + REST_SECONDS
        return Reply(self._mirror.run_id, self._fault, time.monotonic() - started)


def main() -> None:
    receive, send = connect_to_parent()
    warnings.simplefilter("ignore")
    session = Session()
    while True:
        send(tuple(session.answer(*receive())))


if __name__ == "__main__":
    main()
