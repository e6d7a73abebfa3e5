"""The opening and closing words of a search, as plain text."""

import shlex
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autoens.data.problem import Problem
    from autoens.data.target import Target
    from autoens.evaluation import Evaluation
    from autoens.summary import Summary

NAMES_SHOWN = 8


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:#.4g}".rstrip(".")


def guess(target: Target) -> str:
    kind, other = ("regression", "classification")[:: 1 if target.task == "regression" else -1]
    return f"The task looks like {kind}. If it is not, give --task {other}."


def opening(problem: Problem, metric: str) -> str:
    by_role = defaultdict(list)
    for column in problem.schema.columns:
        by_role[column.role].append(column.name)
    lines = [
        f"{len(problem.y):,} rows. Target {_about(problem.target)}, by {metric}, on {problem.validation}."
    ]
    for role, names in by_role.items():
        more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        unused = " (not used)" if role in ("id", "constant") else ""
        lines.append(f"  {role}{unused}: {', '.join(names[:NAMES_SHOWN])}{more}")
    return "\n".join(lines)


def closing(summary: Summary, target: Target) -> str:
    from autoens.summary import RECIPE

    best = summary.trial(summary.best_single)
    counts = Counter(trial.status for trial in summary.trials if trial.learner != RECIPE)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    lines = [
        f"{summary.metric} for {_about(target)}, cross-fitted, {_better(summary.direction)}",
        f"  ensemble           {number(summary.score)}",
        f"  best single model  {number(best.score)}  {best.learner} (trial {best.number}), with hindsight",
        f"  naive baseline     {number(summary.baseline_score)}",
        f"Recipe: {summary.recipe}",
        f"{summary.seconds:.1f} s. Learner trials: {statuses}. "
        f"Recipe trials: {len(summary.trials) - counts.total()}.",
        *summary.notes,
        *(f"Warning: {warning}" for warning in summary.warnings),
    ]
    if summary.run_id and (uri := summary.tracking_uri):
        where = uri if uri.startswith("http") else f"autoens ui --tracking-uri {shlex.quote(uri)}"
        lines.append(f"See every trial in MLflow: {where}")
    return "\n".join(lines)


def evaluation(result: Evaluation, source: str, weight: str | None) -> str:
    weighted = f", weighted by {weight}" if weight else ""
    interval = f"  95% interval {' to '.join(map(number, result.interval))}" if result.interval else ""
    return (
        f"{result.metric} on {result.rows:,} rows of {source}{weighted}, {_better(result.direction)}\n"
        f"  ensemble           {number(result.score)}{interval}\n"
        f"  naive baseline     {number(result.baseline_score)}"
    )


def _about(target: Target) -> str:
    if target.classes is None:
        return f"{target.name} (regression)"
    if target.task == "binary":
        return f"{target.name} (positive label {target.classes[target.positive]})"
    return f"{target.name} ({len(target.classes)} classes)"


def _better(direction: str) -> str:
    return f"{'higher' if direction == 'maximize' else 'lower'} is better"
