"""The few trials that the recipe study chooses among."""

from collections.abc import Iterable

import numpy as np

from autoens.plugin import FEW_ROWS, greedy_weights
from autoens.search.library import EVERY_ROW, Candidate, Library, Pick, Positions

SHORTEST, LONGEST = 6, 12


def shortlist_of(library: Library, among: Iterable[Candidate], rows: Positions = EVERY_ROW) -> list[Pick]:
    """The likeliest members, judged on `rows` alone: the greedy blend's, then each learner's best."""
    picks, losses = [], []
    for candidate in among:
        by_stage = library.mean_loss(candidate.margins[:, rows], rows)
        picks.append(Pick(candidate, len(candidate.fits), int(by_stage.argmin())))
        losses.append(by_stage.min())
    picks = [picks[index] for index in np.argsort(losses, kind="stable")]
    names = [pick.candidate.learner.name for pick in picks]
    places = np.array([names[:index].count(name) for index, name in enumerate(names)])
    margins = np.stack([pick.candidate.margins[pick.stage, rows] for pick in picks])
    order = np.lexsort((places, -greedy_weights(margins, library.at(rows)[1], library.loss)))
    if len(library.y) < FEW_ROWS:
        # What a learner's second trial seems to add is mostly luck, so it only makes up the number.
        is_extra = places[order] > 0
        order = order[~is_extra | (is_extra.cumsum() <= SHORTEST - len(set(names)))]
    return [picks[index] for index in order[:LONGEST]]
