"""Chooses the few members that blend best for the time that they take to predict."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

FOUNDERS = 3
"""The best member may leave no time for others, so the runners-up each start a team too."""
NEWCOMER_SHARES = (0.15, 0.3, 0.5)

type MeanLoss = Callable[[np.ndarray], np.ndarray]
type Markup = Callable[[list[int]], float]


class Team(NamedTuple):
    cost: float
    """The blend's loss, times its markup."""
    members: list[int]
    margins: np.ndarray


def best_team(
    margins: np.ndarray, mean_loss: MeanLoss, markup: Markup, founder: int | None = None
) -> list[int]:
    """Forward selection among the rows of `margins`. `markup` is a factor on the loss of those members."""

    def cheapest(options: list[Team]) -> Team:
        return min(options, key=lambda team: team.cost)

    def joined(team: Team, newcomer: int) -> Team:
        members = [*team.members, newcomer]
        mixes = team.margins + np.multiply.outer(NEWCOMER_SHARES, margins[newcomer] - team.margins)
        losses = mean_loss(mixes)
        return Team(losses.min() * markup(members), members, mixes[losses.argmin()])

    def grown(team: Team) -> Team:
        outsiders = [one for one in range(len(margins)) if one not in team.members]
        allowed = [one for one in outsiders if np.isfinite(markup([*team.members, one]))]
        best = cheapest([team, *(joined(team, one) for one in allowed)])
        return team if best is team else grown(best)

    alone = [Team(loss * markup([one]), [one], margins[one]) for one, loss in enumerate(mean_loss(margins))]
    founders = sorted(alone, key=lambda team: team.cost)[:FOUNDERS] if founder is None else [alone[founder]]
    return cheapest([grown(team) for team in founders]).members
