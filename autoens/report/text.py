"""The opening and closing words of a search, as plain text."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict

from autoens.data.problem import Problem
from autoens.summary import RECIPE, Summary

NAMES_SHOWN = 8


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:#.4g}".rstrip(".")


def opening(problem: Problem, metric: str) -> str:
    target = problem.target
    task = target.task if target.classes is None else f"{len(target.classes)} classes"
    if target.classes is not None and target.task == "binary":
        task += f", positive label {target.classes[target.positive]}"
    by_role = defaultdict(list)
    for column in problem.schema.columns:
        by_role[column.role].append(column.name)
    lines = [f"{len(problem.y):,} rows. Target {target.name} ({task}), by {metric}, on {problem.validation}."]
    for role, names in by_role.items():
        more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        lines.append(f"  {role}: {', '.join(names[:NAMES_SHOWN])}{more}")
    return "\n".join(lines)


def closing(summary: Summary) -> str:
    best = summary.trial(summary.best_single)
    counts = Counter(trial.status for trial in summary.trials if trial.learner != RECIPE)
    recipes = len(summary.trials) - counts.total()
    lines = [
        f"{summary.metric}, cross-fitted ({'higher' if summary.direction == 'maximize' else 'lower'} is better)",
        f"  ensemble           {number(summary.score)}",
        f"  best single model  {number(best.score)}  {best.learner} (trial {best.number})",
        f"  naive baseline     {number(summary.baseline_score)}",
        f"Recipe: {summary.recipe}",
        f"{summary.seconds:.1f} s. Learner trials: {', '.join(f'{count} {status}' for status, count in counts.items())}. "
        f"Recipe trials: {recipes}.",
        *summary.notes,
        *(f"Warning: {warning}" for warning in summary.warnings),
    ]
    if summary.run_id and summary.tracking_uri:
        served = summary.tracking_uri.startswith("http")
        where = (
            summary.tracking_uri
            if served
            else f"autoens ui --tracking-uri {shlex.quote(summary.tracking_uri)}"
        )
        lines.append(f"See every trial in MLflow: {where}")
    return "\n".join(lines)
