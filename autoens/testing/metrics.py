"""Checks that a metric keeps the contract, and has the direction and the input that it declares."""

import math
import numbers
from dataclasses import dataclass
from functools import partial

import numpy as np

from autoens.plugin import Metric, Task, softmax
from autoens.testing.expectations import OUTPUTS, expect, record_of, run_checks
from autoens.testing.tables import ROWS


def check_metric(metric: Metric | str) -> None:
    """Score good and poor predictions for each of the metric's tasks."""
    record = record_of("metric", metric)
    run_checks("Metric", record, CHECKS, partial(Case.of, record))


@dataclass
class Case:
    metric: Metric
    task: Task
    y: np.ndarray
    good: np.ndarray
    poor: np.ndarray

    @classmethod
    def of(cls, metric: Metric, task: Task) -> Case:
        random, outputs = np.random.default_rng(0), OUTPUTS[task]
        noise = random.normal(size=(ROWS, outputs))
        y: np.ndarray
        if task == "regression":
            y = random.uniform(10, 20, ROWS)
            return cls(metric, task, y, y + 0.1 * noise[:, 0], y + 2 * noise[:, 0])
        y = random.integers(outputs, size=ROWS)
        good, poor = softmax(6 * np.eye(outputs)[y] + noise), softmax(2 * noise)
        if metric.reads == "labels":
            good, poor = good.argmax(axis=1), poor.argmax(axis=1)
        return cls(metric, task, y, good, poor)

    def score(self, y: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> float:
        score = self.metric.score(y, predicted, weights)
        expect(
            isinstance(score, numbers.Real) and math.isfinite(score),
            f"it gave {score!r}, not a finite number.",
        )
        return score


def reads_what_the_task_gives(case: Case) -> None:
    possible = ["values"] if case.task == "regression" else ["labels", "ranks", "probabilities"]
    expect(case.metric.reads in possible, f"`reads` must be one of {possible}, or `tasks` must leave it out.")


def leaves_its_input_alone(case: Case) -> None:
    y, predicted = case.y.copy(), case.poor.copy()
    case.score(y, predicted)
    expect(np.array_equal(y, case.y) and np.array_equal(predicted, case.poor), "it changed its arguments.")


def has_its_direction(case: Case) -> None:
    good, poor = case.score(case.y, case.good), case.score(case.y, case.poor)
    expect(
        good != poor and case.metric.direction == ("maximize" if good > poor else "minimize"),
        f"it declares '{case.metric.direction}', but good predictions score {good:.3g} and poor {poor:.3g}.",
    )


def ignores_the_order_of_rows(case: Case) -> None:
    same = math.isclose(
        case.score(case.y[::-1], case.poor[::-1]), case.score(case.y, case.poor), abs_tol=1e-9
    )
    expect(same, "reversing the rows changed the score.")


def honours_weights(case: Case) -> None:
    counts = np.arange(ROWS) % 3
    weighted = case.score(case.y, case.poor, counts.astype(float))
    repeated = case.score(np.repeat(case.y, counts), np.repeat(case.poor, counts, axis=0))
    expect(
        math.isclose(weighted, repeated, rel_tol=1e-6), "a weight of 2 must count as two rows, and 0 as none."
    )


def scores_a_constant_prediction(case: Case) -> None:
    case.score(case.y, np.repeat(case.poor[:1], ROWS, axis=0))


def allows_for_an_absent_class(case: Case) -> None:
    if case.task == "multiclass":
        case.score(case.y[case.y != 1], case.poor[case.y != 1])


def reads_only_ranks_if_it_says_so(case: Case) -> None:
    if case.metric.reads == "ranks" and case.task == "binary":
        softened = softmax(np.log(case.poor) / 3)
        same = math.isclose(case.score(case.y, softened), case.score(case.y, case.poor))
        expect(same, "the same order gave another score. Declare reads='probabilities'.")


CHECKS = (
    reads_what_the_task_gives,
    leaves_its_input_alone,
    has_its_direction,
    ignores_the_order_of_rows,
    honours_weights,
    scores_a_constant_prediction,
    allows_for_an_absent_class,
    reads_only_ranks_if_it_says_so,
)
