"""Plans the trial in which a quick learner imitates the blend that a limit on latency rules out."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from autoens.distilling import FOLD_SHARE, Distilled, Teacher
from autoens.plugin import Combiner
from autoens.search import racing
from autoens.search.contenders import contenders
from autoens.search.library import Pick
from autoens.search.members import MemberSearch
from autoens.search.runner import Attempt
from autoens.search.shortlists import shortlist_of
from autoens.search.tuner import Plan

DISTIL_FROM = 0.3
"""The share of the budget, or of the trials, that goes on finding the teachers."""
MOST_TEACHERS, FEWEST_TEACHERS = 8, 4
FEWEST_ROWS, FEWEST_PER_REAL_ROW = 12_000, 6
"""With fewer made-up rows, a student does no better than a few quick members do."""
AMPLE = 2.5
"""More than this many times the fewest rows add little."""
MOST_ROWS, MOST_CELLS = 200_000, 20_000_000
MEAN_SHARE = 0.5
"""Of the made-up rows, on average over the folds and the refit, which runs alone."""
ROOM_SHARE = 0.75
"""A lesson's cost is a rough guess, and one that overruns is lost."""


class Lessons:
    def __init__(self, search: MemberSearch, combiners: Sequence[Combiner]) -> None:
        self._search, self._library = search, search.library
        self._combiner = max(combiners, key=lambda combiner: combiner.priority)
        taught = {trial.learner for trial in search.ledger.trials if trial.status != "stopped"}
        self._students = [
            one for one in search.students if one.name not in taught and one.base.name in search.tuners
        ]

    def propose(self, ends_by: float) -> Attempt | None:
        """Each student has one chance."""
        search = self._search
        is_due = search.progress > DISTIL_FROM and search.trials_left > 0
        if not (self._students and self._library.candidates and is_due):
            return None
        student = self._students.pop()
        if not (plan := self._plan(student, ROOM_SHARE * search.pacing.room(ends_by))):
            return None
        attempt = search.new_trial(search.tuners[student.name], plan, ends_by)
        if racing.heat_folds(search.ledger.problem) == 1:  # Short folds tell too little to end a lesson on.
            attempt.heat, attempt.race = 1, partial(racing.keeps_up, search.ledger)
        return attempt

    def _plan(self, student: Distilled, room: float) -> Plan | None:
        """The most thorough lesson with `room` seconds for one fit, if there is need and time for any."""
        tuner, limit = self._search.tuners[student.base.name], self._library.latency
        own, fewest = student.base.student or {}, max(FEWEST_ROWS, FEWEST_PER_REAL_ROW * tuner.info.rows)
        if not limit or tuner.info.texts or fewest > MOST_ROWS:
            return None
        shares = self._shares()
        if not shares or limit.markup([pick.candidate.timing for pick in shares]) == 1:
            return None
        cells_per_row = max(tuner.info.columns, len(shares) * tuner.info.outputs)
        most = min(AMPLE * fewest, MOST_ROWS, MOST_CELLS / cells_per_row)
        learning = tuner.seconds_for(own, fewest / tuner.info.rows) / fewest

        # Where time is short, the lightest teachers go first.
        for count in range(len(shares), min(FEWEST_TEACHERS, len(shares)) - 1, -1):
            picks = list(shares)[:count]
            fitting = sum(pick.candidate.fits[0].seconds for pick in picks)
            each_row = learning + sum(pick.candidate.fits[0].batch_seconds for pick in picks)
            if (rows := int(min(most, (room - fitting) / (MEAN_SHARE * each_row)))) >= fewest:
                lesson = {"made_up_rows": rows, "teachers": [_teacher(pick, shares[pick]) for pick in picks]}
                return Plan({**own, **lesson}, 1.0, fitting + FOLD_SHARE * rows * each_row)
        return None

    def _shares(self) -> dict[Pick, float]:
        """The members of the first recipe that a search with no limit would try, the heaviest first."""
        library, combiner, folds = self._library, self._combiner, self._search.ledger.problem.blend_folds
        everyone = (one for one in library.candidates.values() if not isinstance(one.learner, Distilled))
        picks = shortlist_of(library, contenders(library, everyone, self._search.tuners, folds))
        oof = np.stack([pick.oof_at() for pick in picks])
        try:
            weights = combiner.fit(combiner.fixed, oof, library.y, library.weights, library.loss).weights
        except Exception:  # The recipe study will name the cause, and go on with other combiners.
            return {}
        heaviest = np.argsort(-weights, kind="stable")[:MOST_TEACHERS]
        return {picks[place]: float(weights[place]) for place in heaviest if weights[place] > 0}


def _teacher(pick: Pick, weight: float) -> Teacher:
    member = pick.candidate
    stages = member.refit_stages(pick.stage) if member.learner.stages else None
    return Teacher(learner=member.learner.name, params=member.trial.params, stages=stages, weight=weight)
