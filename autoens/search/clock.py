"""The one clock of a run."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

RECIPE_SECONDS, RECIPE_SHARE, MOST_RECIPE_SECONDS = 1.0, 0.1, 60.0
"""What a resumed run is granted for its recipe and refits: a base, a share of the budget, and a cap."""


@dataclass
class Clock:
    budget: float = math.inf
    started: float = field(default_factory=time.monotonic)
    interrupted: bool = False
    spent: bool = False
    """Whether earlier runs in the same folder have left no time for new trials."""

    @property
    def timed(self) -> bool:
        """If not, no decision may depend on how long anything takes, so that a seed fixes the result."""
        return math.isfinite(self.budget)

    @property
    def deadline(self) -> float:
        return self.started + self.budget

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def resume_after(self, seconds: float) -> None:
        """Count the time that earlier runs in the same folder have used, but leave enough for a recipe."""
        self.started -= seconds
        if seconds and self.timed:
            needed = self.elapsed + min(RECIPE_SECONDS + RECIPE_SHARE * self.budget, MOST_RECIPE_SECONDS)
            self.spent, self.budget = needed > self.budget, max(needed, self.budget)

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM ends the search in good order. A second acts as usual."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        earlier = {number: handler for number in numbers if (handler := signal.getsignal(number)) is not None}

        def put_back() -> None:
            for number, handler in earlier.items():
                signal.signal(number, handler)

        def interrupt(*_: object) -> None:
            self.interrupted = True
            put_back()

        for number in earlier:
            signal.signal(number, interrupt)
        try:
            yield
        finally:
            put_back()
