"""Which trials a recipe may draw on.

On a small, noisy table, the best of many trials is mostly the luckiest. So the tuned ones join only if
choosing among all trials beats choosing among the openings, on rows that took no part in the choice.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from autoens.data.folds import Fold
from autoens.plugin import FEW_ROWS, greedy_weights
from autoens.search.library import Candidate, Library
from autoens.search.tuner import Tuner

FEWEST_FIRST, MOST_FIRST = 12, 24
"""How many trials need no proof: the openings, made up with the first tuned trials or cut short."""


def contenders(
    library: Library, among: Iterable[Candidate], tuners: Mapping[str, Tuner], folds: Sequence[Fold]
) -> list[Candidate]:
    def is_tuned(candidate: Candidate) -> bool:
        return not tuners[candidate.learner.name].is_opening(candidate.trial.params)

    everyone = sorted(among, key=lambda one: (is_tuned(one), one.trial.number))
    count = np.clip(sum(not is_tuned(one) for one in everyone), FEWEST_FIRST, MOST_FIRST)
    names = [candidate.learner.name for candidate in everyone]
    first = [one for at, one in enumerate(everyone) if at < count or names[at] not in names[:at]]
    if len(library.y) >= FEW_ROWS or len(first) == len(everyone):
        return everyone
    if library.graduate() in first:  # It has learnt from whichever tuned trials proved themselves.
        return first
    gains = _held_out_losses(library, first, folds) - _held_out_losses(library, everyone, folds)
    return everyone if gains.mean() > gains.std() / np.sqrt(len(gains)) else first


def _held_out_losses(library: Library, candidates: Sequence[Candidate], folds: Sequence[Fold]) -> np.ndarray:
    """For each row, under a greedy blend that was chosen without it."""
    margins, losses = np.stack([one.margins[one.best_stage] for one in candidates]), []
    weights = np.ones(len(library.y)) if library.weights is None else library.weights
    for train, valid in folds:
        shares = greedy_weights(margins[:, train], weights[train], library.loss)
        losses.append(library.loss.per_row(shares @ margins[:, valid]) * weights[valid])
    return np.concatenate(losses)
