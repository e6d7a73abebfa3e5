"""What the report says: the summary of a run, arranged for the template."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from autoens.report import search_figures
from autoens.report.plots import Figure, bars
from autoens.report.quality_figures import quality
from autoens.summary import RECIPE, Summary

if TYPE_CHECKING:
    from autoens.explain.importance import Importance

COLUMNS_SHOWN, PARAMETERS_SHOWN, TRIALS_SHOWN = 20, 6, 200

ParameterShares = Mapping[str, Mapping[str, float]]


def content(
    summary: Summary, parameters: ParameterShares | None, importance: Importance | None
) -> dict[str, Any]:
    best = summary.trial(summary.best_single)
    trials = [trial for trial in summary.ranked_trials() if trial.learner != RECIPE]
    return {
        "summary": summary,
        "subject": summary.subject,
        "best": best,
        "over_best": _comparison(summary, best.score),
        "over_baseline": _comparison(summary, summary.baseline_score),
        "heaviest": max(abs(member.weight) for member in summary.recipe.members),
        "weights": {member.trial: member.weight for member in summary.recipe.members},
        "trials": trials[:TRIALS_SHOWN],
        "statuses": Counter(trial.status for trial in trials),
        "recipe_trials": len(summary.trials) - len(trials),
        "progress": search_figures.progress(summary),
        "member_figures": [*search_figures.growth(summary), *search_figures.diversity(summary)],
        "quality_figures": list(quality(summary.diagnostics)) if summary.diagnostics else [],
        "parameter_figures": None if parameters is None else _parameter_figures(parameters),
        "importance_figure": importance and _importance_figure(importance),
    }


def _comparison(summary: Summary, other: float | None) -> str:
    """How the ensemble stands against another score, in words."""
    assert other is not None
    lead = summary.score - other if summary.direction == "maximize" else other - summary.score
    if abs(lead) <= 5e-4 * abs(other):
        return "level with it"
    # A share of a score such as R², whose zero is arbitrary, would mean nothing.
    gap = f"{abs(lead) / other:.1%}" if summary.direction == "minimize" and other > 0 else f"{abs(lead):.3g}"
    return f"{gap} {'better' if lead > 0 else 'worse'}"


def _parameter_figures(parameters: ParameterShares) -> list[Figure]:
    figures = []
    for study, shares in parameters.items():
        largest = dict(islice(shares.items(), PARAMETERS_SHOWN))
        figures.append(Figure(study, "", bars(list(largest), list(largest.values()), "share of importance")))
    return figures


def _importance_figure(importance: Importance) -> Figure:
    shown = importance.columns.head(COLUMNS_SHOWN)
    names, rises, spreads = (shown[column].tolist() for column in ("column", "importance", "spread"))
    spec = bars(names, rises, f"loss in {importance.metric}", spreads)
    return Figure("", importance.caption(COLUMNS_SHOWN), spec)
