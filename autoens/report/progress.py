"""Shows a search as it runs: redrawn in a terminal or a notebook, and as plain lines in a pipe."""

import math
import sys
from dataclasses import dataclass
from typing import Any, Self
from warnings import warn

from autoens.data.problem import Problem
from autoens.report import text
from autoens.search.ledger import Ledger

PHASES = {"members": "Tuning learners", "recipes": "Tuning the recipe", "refits": "Refitting on all rows"}
LEADERS = 3
PLAIN_LINE_SECONDS = 5.0


@dataclass(frozen=True)
class Progress:
    phase: str
    elapsed: float
    budget: float
    trials: int
    best_score: float | None
    leaders: list[tuple[str, float | None]]

    @classmethod
    def of(cls, phase: str, ledger: Ledger) -> Progress:
        scores = (
            trial.ensemble_score for trial in reversed(ledger.trials) if trial.ensemble_score is not None
        )
        best = sorted(ledger.library.best_by_learner().values(), key=lambda candidate: candidate.loss)[
            :LEADERS
        ]
        leaders = [(candidate.learner.name, candidate.trial.score) for candidate in best]
        return cls(
            phase, ledger.clock.elapsed, ledger.clock.budget, len(ledger.trials), next(scores, None), leaders
        )

    def lines(self, metric: str) -> list[str]:
        time = (
            f"{max(0, self.budget - self.elapsed):.0f} s left"
            if math.isfinite(self.budget)
            else f"{self.elapsed:.0f} s"
        )
        leaders = ", ".join(f"{name} {text.number(score)}" for name, score in self.leaders)
        best = f"best {metric} {text.number(self.best_score)}"
        head = f"{PHASES[self.phase]}: {time}, {self.trials} trial{'s' * (self.trials != 1)}, {best}"
        return [head, f"Leading: {leaders or '-'}"]


class Display:
    """Shows nothing but warnings. The others build on it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def begin(self, problem: Problem, metric: str, warnings: list[str]) -> None:
        self.metric = metric
        self.say(text.opening(problem, metric))
        for warning in warnings:
            self.warn(warning)

    def update(self, progress: Progress) -> None:
        pass

    def say(self, words: str) -> None:
        pass

    def warn(self, words: str) -> None:
        warn(words, stacklevel=6)


class PlainDisplay(Display):
    _last: tuple[str, int] | None = None

    def update(self, progress: Progress) -> None:
        moment = (progress.phase, int(progress.elapsed / PLAIN_LINE_SECONDS))
        if moment != self._last and progress.leaders:
            self._last = moment
            self.say(". ".join(progress.lines(self.metric)))

    def say(self, words: str) -> None:
        print(words, file=sys.stderr, flush=True)

    def warn(self, words: str) -> None:
        self.say(f"Warning: {words}")


class TerminalDisplay(PlainDisplay):
    def __enter__(self) -> Self:
        from rich.console import Console
        from rich.live import Live

        self._live = Live(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._drawn_at = -math.inf
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def update(self, progress: Progress) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if progress.elapsed - self._drawn_at >= 0.2:
            self._drawn_at = progress.elapsed
            bar = ProgressBar(
                progress.budget if math.isfinite(progress.budget) else None, progress.elapsed, width=60
            )
            self._live.start()
            self._live.update(Group(*map(Text, progress.lines(self.metric)), bar), refresh=True)


class NotebookDisplay(Display):
    _handle: Any = None
    _second = -1

    def update(self, progress: Progress) -> None:
        from IPython.display import Pretty, display

        if int(progress.elapsed) != self._second:
            self._second = int(progress.elapsed)
            self._handle = self._handle or display(Pretty(""), display_id=True)
            self._handle.update(Pretty("\n".join(progress.lines(self.metric))))

    def say(self, words: str) -> None:
        print(words)


def display_for(verbose: int | None) -> Display:
    """By default, progress shows only where a person is watching."""
    ipython = sys.modules.get("IPython")
    if verbose == 0:
        return Display()
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookDisplay()
    if sys.stderr.isatty():
        return TerminalDisplay()
    return PlainDisplay() if verbose else Display()
