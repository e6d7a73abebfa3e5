"""One learner's part in the search: its openings, its Optuna study, and what its fits cost."""

import contextlib
import math
import statistics
import warnings
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
from optuna.trial import TrialState

from autoens.plugin import Learner, Params, TableInfo
from autoens.search.sampler import NearbySampler
from autoens.search.studies import add_finished, suggestions_of, values_of
from autoens.summary import Trial

MOST_REPEATS = 20
FAILURES_IN_A_ROW = 3
LEAST_SAMPLE_ROWS = 5_000
OVERSPEND = 2.5
"""How far a fit may exceed its allowance before it is given a sample of the rows."""


@dataclass(frozen=True)
class Proposal:
    params: Params
    suggested: dict[str, Any] = field(default_factory=dict)
    asked: optuna.Trial | None = None


@dataclass(frozen=True)
class Plan:
    """A configuration, with the effort and the share of the rows that there is time for."""

    params: dict[str, Any]
    fraction: float
    seconds: float


class Tuner:
    def __init__(self, learner: Learner, info: TableInfo, seed: int, machine_slowness: list[float]) -> None:
        """All tuners add to `machine_slowness`, which stands in until a learner has been timed itself."""
        self.learner, self.info, self._machine_slowness = learner, info, machine_slowness
        self._sampler = NearbySampler(seed)
        self.study = optuna.create_study(study_name=learner.name, sampler=self._sampler)
        self.spent, self.trials = 0.0, 0
        self.recent_gain = 0.0
        """How much of the ensemble's loss this learner's latest seconds removed, per second."""
        self.best_value: float | None = None
        self.trouble: str | None = None
        self._openings = deque(learner.openings(info))
        self._opened = [self._essence(params) for params in self._openings]
        self._next: Proposal | None = None
        self._seen: list[Params] = []
        self._asked: dict[int, optuna.Trial] = {}
        self._failures = 0
        self._slowness: deque[float] = deque(maxlen=5)

    @property
    def has_more(self) -> bool:
        tunable = self.learner.space is not None and self.trouble is None
        return self._failures < FAILURES_IN_A_ROW and bool(self._next or self._openings or tunable)

    @property
    def has_openings(self) -> bool:
        return bool(self._openings or (self._next and not self._next.asked))

    def likely_seconds(self, allowance: float) -> float:
        """For one fit of the next trial, as far as that is known without asking Optuna."""
        params = self._next.params if self._next else self._openings[0] if self._openings else {}
        return self.first_plan(params, allowance).seconds

    def propose(self, useful: Sequence[Trial]) -> Proposal | None:
        """An untried configuration, near one of these trials. It stays the next until `take` is called."""
        for repeats in range(MOST_REPEATS):
            if self._next or not self.has_more:
                return self._next
            proposal = self._opening() if self._openings else self._ask(useful, repeats)
            if proposal and self._essence(proposal.params) not in self._seen:
                self._next = proposal
            elif proposal and proposal.asked:
                self.study.tell(proposal.asked, state=TrialState.FAIL)
        self.trouble = "has no configuration left to try"
        return self._next

    def take(self, trial: Trial) -> None:
        assert self._next
        trial.suggested = self._next.suggested
        if self._next.asked:
            self._asked[trial.number] = self._next.asked
        self._seen.append(self._essence(self._next.params))
        self._next = None

    def is_opening(self, params: Params) -> bool:
        return self._essence(params) in self._opened

    def tell(self, trial: Trial, value: float | None) -> None:
        """Report a trial's end. This is also how the trials of an earlier run come back."""
        state = TrialState.COMPLETE if value is not None else TrialState.FAIL
        if trial.relative_error is not None and self.best_value is not None:
            state = TrialState.PRUNED
            value = self.best_value + abs(self.best_value) * (trial.relative_error - 1)
        if state == TrialState.COMPLETE and value is not None:
            self.best_value = value if self.best_value is None else min(value, self.best_value)
        self.trials += 1
        self._failures = self._failures + 1 if trial.status == "failed" else 0
        if trial.status != "stopped":
            self._seen.append(self._essence(trial.params))
        if asked := self._asked.pop(trial.number, None):
            if state == TrialState.PRUNED and value is not None:
                asked.report(value, step=0)
            self.study.tell(asked, value if state == TrialState.COMPLETE else None, state)
        elif trial.suggested:
            add_finished(self.study, trial.suggested, state, value)

    def first_plan(self, params: Params, allowance: float) -> Plan:
        """The dearest third of the efforts gains little, so it is kept for members of the blend."""
        return self.plan(params, allowance, rungs=math.ceil(2 / 3 * len(self.learner.efforts)))

    def plan(self, params: Params, allowance: float, rungs: int | None = None) -> Plan:
        """The most thorough way to fit `params` in about `allowance` seconds."""
        efforts = self.learner.efforts[:rungs] or [{}]
        ladder = [{**params, **effort, **self.learner.fixed} for effort in efforts]
        chosen = next((rung for rung in reversed(ladder) if self.seconds_for(rung) <= allowance), ladder[0])
        seconds, fraction = self.seconds_for(chosen), 1.0
        if seconds > OVERSPEND * allowance:
            fraction = min(1.0, max(OVERSPEND * allowance / seconds, LEAST_SAMPLE_ROWS / self.info.rows))
        return Plan(chosen, fraction, self.seconds_for(chosen, fraction))

    def seconds_for(self, params: Params, fraction: float = 1.0) -> float:
        slowness = self._slowness or self._machine_slowness or [1.0]
        return self._declared(params, fraction) * statistics.median(slowness)

    def measure(self, params: Params, fraction: float, seconds: float) -> None:
        self._slowness.append(seconds / self._declared(params, fraction))
        if self.learner.cost and len(self._slowness) == 1:
            self._machine_slowness.append(self._slowness[0])

    def _centres(self, useful: Sequence[Trial]) -> list[dict[str, Any]]:
        """Optuna's parameters for those of the trials that have any, or else for the study's best."""
        if centres := [values_of(trial.suggested) for trial in useful if trial.suggested]:
            return centres
        finished = self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        return [self.study.best_params] if finished else []

    def _declared(self, params: Params, fraction: float) -> float:
        info = replace(self.info, rows=max(1, round(self.info.rows * fraction)))
        if self.learner.cost:
            with contextlib.suppress(Exception):  # The fit will say what is wrong with the parameters.
                return 0.005 + self.learner.cost(params, info)
        return 0.02 + 1e-6 * info.rows * min(info.columns, 200)

    def _essence(self, params: Params) -> Params:
        """What makes a configuration itself, whatever the effort."""
        settled = {key for effort in (*self.learner.efforts, self.learner.fixed) for key in effort}
        return {key: value for key, value in params.items() if key not in settled}

    def _opening(self) -> Proposal:
        params = self._openings.popleft()
        # Optuna learns from an opening if that sets every parameter of the space, within its range.
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            replay: Any = optuna.trial.FixedTrial(dict(params))
            if self.learner.space and self.learner.space(replay, self.info) == params:
                suggested = suggestions_of(replay)
                add_finished(optuna.create_study(), suggested, TrialState.FAIL, None)
                return Proposal(params, suggested)
        return Proposal(params)

    def _ask(self, useful: Sequence[Trial], repeats: int) -> Proposal | None:
        assert self.learner.space
        self._sampler.centres = self._centres(useful)
        self._sampler.at_random = repeats  # Among few choices, TPE keeps coming back to the best.
        asked = self.study.ask()
        try:
            return Proposal(self.learner.space(asked, self.info), suggestions_of(asked), asked)
        except Exception as error:
            self.study.tell(asked, state=TrialState.FAIL)
            self.trouble = f"has a space that raises {type(error).__name__}: {error}"
            return None
