"""What happens when a search ends with no finished trial."""

import math
from collections import Counter

from autoens.errors import SearchError
from autoens.search.members import MemberSearch
from autoens.search.runner import Runner
from autoens.workers.inline import InlinePool

CAUSES_SHOWN = 8


def fit_anything(search: MemberSearch) -> str:
    """Fit the cheapest learner that has not failed, here and now, and return a note that says so."""
    failed = {trial.learner for trial in search.ledger.trials if trial.status == "failed"}
    # Only a learner that states its cost can be trusted to come back.
    trusted = [learner.name for learner in search.learners if learner.cost and learner.name not in failed]
    plans = {name: search.tuners[name].plan({}, 0.01) for name in trusted}
    runner = Runner(InlinePool())
    runner.pool.load(search.workload)
    for name, plan in sorted(plans.items(), key=lambda item: item[1].seconds):
        runner.add(search.attempt(search.ledger.new_trial(name, plan.params), plan, math.inf))
        for attempt in runner.finish_all():
            search.finish(attempt)
        if search.library.candidates:
            return f"There was no time for a search, so this is one untuned {name} model."
    raise SearchError(_why_nothing_finished(search))


def _why_nothing_finished(search: MemberSearch) -> str:
    trials = search.ledger.trials
    failures = Counter(f"{trial.learner}: {trial.note}" for trial in trials if trial.status == "failed")
    causes = [f"{cause} ({count}x)" for cause, count in failures.most_common(CAUSES_SHOWN)]
    causes += [f"{name} {tuner.trouble}" for name, tuner in search.tuners.items() if tuner.trouble]
    if not causes:
        return "No trial finished in time. Give a larger time budget."
    return "\n  ".join(["Every trial failed:", *causes])
