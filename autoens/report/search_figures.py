"""Figures of how the search went."""

from collections import defaultdict
from collections.abc import Iterator

from autoens.report.plots import COLOURS, INK, Figure, axis, chart, guide, line, matrix
from autoens.summary import RECIPE, CurvePoint, Points, Summary

CURVES = {
    "bag_count": ("Bagging", "bag count", "The score as more replicas of a model are averaged."),
    "boost_rounds": ("Boosting", "boost rounds", "The score after each number of boosting rounds."),
    "epochs": ("Training", "epochs", "The score after each number of passes over the rows."),
}


def progress(summary: Summary) -> Figure:
    by_learner: dict[str, Points] = defaultdict(lambda: Points(x=[], y=[]))
    blend = Points(x=[], y=[])
    for trial in sorted(summary.trials, key=lambda trial: trial.elapsed):
        if trial.learner != RECIPE and trial.score is not None:
            by_learner[trial.learner]["x"].append(trial.elapsed)
            by_learner[trial.learner]["y"].append(trial.score)
        if trial.ensemble_score is not None:
            blend["x"].append(trial.elapsed)
            blend["y"].append(trial.ensemble_score)
    traces = [line(points, name, mode="markers", marker={"size": 8}) for name, points in by_learner.items()]
    traces.append(line(blend, "best blend", line={"color": INK, "shape": "hv", "width": 1.5}))
    return Figure(
        "Score over time",
        "Each point is a finished trial. The blend's score is a little hopeful until the recipe study, "
        "which cross-fits it.",
        chart(traces, axis("seconds", rangemode="tozero"), axis(summary.metric), height=330),
    )


def growth(summary: Summary) -> Iterator[Figure]:
    for kind, (title, counted, caption) in CURVES.items():
        curves: dict[str, list[CurvePoint]] = defaultdict(list)
        for point in summary.curves:
            if point.axis == kind:
                curves[f"{point.learner} #{point.trial}"].append(point)
        traces = [
            line(Points(x=[p.count for p in points], y=[p.score for p in points]), name, mode="lines+markers")
            for name, points in list(curves.items())[: len(COLOURS)]
        ]
        if len(curves) == 1 and (points := next(iter(curves.values())))[-1].member_score is not None:
            alone = points[-1].member_score
            traces.append(guide([points[0].count, points[-1].count], [alone, alone], "one replica"))
        if traces:
            spec = chart(traces, axis(counted, type="log", dtick="D2"), axis(summary.metric), showlegend=True)
            yield Figure(title, caption, spec)


def diversity(summary: Summary) -> Iterator[Figure]:
    if summary.diagnostics and len(summary.recipe.members) > 1:
        yield Figure(
            "Diversity of the members",
            "Correlation of their errors. The lower it is, the more a blend gains.",
            matrix(summary.diagnostics.diversity, ".2f"),
        )
