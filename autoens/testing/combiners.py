"""Checks that a combiner keeps the contract."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from autoens.plugin import Combiner, Loss, Params, Task, softmax
from autoens.testing.expectations import (
    OUTPUTS,
    alike,
    expect,
    expect_predictions,
    record_of,
    reloaded,
    run_checks,
    sampled_params,
    trying,
)
from autoens.testing.tables import ROWS

MEMBER_NOISES = (0.3, 0.4, 0.5, 3.0)


def check_combiner(combiner: Combiner | str, *, allow_pickle: bool = False, trials: int = 3) -> None:
    """Fit the combiner on made-up out-of-fold predictions for each of its tasks, and test its blend."""
    record = record_of("combiner", combiner)
    run_checks("Combiner", record, CHECKS, partial(Case.of, record, allow_pickle, trials))


@dataclass
class Case:
    combiner: Combiner
    allow_pickle: bool
    trials: int
    oof: np.ndarray
    y: np.ndarray
    loss: Loss

    @classmethod
    def of(cls, combiner: Combiner, allow_pickle: bool, trials: int, task: Task) -> Case:
        random, outputs = np.random.default_rng(0), OUTPUTS[task]
        noises = [random.normal(0, size, (ROWS, outputs)) for size in MEMBER_NOISES]
        y: np.ndarray
        if task == "regression":
            y = random.normal(5, 1, ROWS)
            members, loss = [y[:, None] + noise for noise in noises], Loss("squared")
        else:
            y = random.integers(outputs, size=ROWS)
            members = [softmax(2 * (np.eye(outputs)[y] + noise)).astype(np.float32) for noise in noises]
            loss = Loss("log")
        return cls(combiner, allow_pickle, trials, np.array(members), y, Loss(loss.kind, metric=loss))

    def fit(self, oof: np.ndarray, params: Params | None = None, weights: np.ndarray | None = None) -> Any:
        return self.combiner.fit({**(params or {}), **self.combiner.fixed}, oof, self.y, weights, self.loss)

    def predict(self, blend: Any, oof: np.ndarray) -> np.ndarray:
        """Check the blend's promises on these members, and return its prediction."""
        predicted = expect_predictions(blend.predict(oof), *oof.shape[1:])
        shares = np.asarray(blend.weights)
        expect(shares.shape == oof.shape[:1], f"`weights` has shape {shares.shape} for {len(oof)} members.")
        expect(np.isfinite(shares).all() and shares.any(), "`weights` must be finite, and not all 0.")
        without_unused = blend.predict(oof * (shares != 0)[:, None, None])
        expect(
            alike(without_unused, predicted), "it reads a member whose weight is 0, and which is not saved."
        )
        return predicted

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.predict(self.fit(self.oof), self.oof)


def leaves_its_input_alone(case: Case) -> None:
    oof, y = case.oof.copy(), case.y.copy()
    case.fit(case.oof).predict(case.oof)
    expect(
        np.array_equal(oof, case.oof) and np.array_equal(y, case.y),
        "it changed the arrays that it was given.",
    )


def beats_the_worst_member(case: Case) -> None:
    loss, worst = case.loss(case.predicted, case.y), case.loss(case.oof[-1], case.y)
    expect(loss < worst, f"its loss is {loss:.3g}, and that of a member made of noise is {worst:.3g}.")


def is_repeatable(case: Case) -> None:
    expect(
        alike(case.fit(case.oof).predict(case.oof), case.predicted), "two fits gave two blends. Fix its seed."
    )


def predicts_each_row_alone(case: Case) -> None:
    alone = case.fit(case.oof).predict(case.oof[:, 1:2])
    expect(alike(alone, case.predicted[1:2]), "a row's blend depends on the rows beside it.")


def takes_one_member_or_twins(case: Case) -> None:
    for oof in (case.oof[:1], case.oof[[0, 0]]):
        case.predict(case.fit(oof), oof)


def takes_row_weights(case: Case) -> None:
    case.predict(case.fit(case.oof, weights=np.arange(ROWS) % 3.0), case.oof)


def survives_saving(case: Case) -> None:
    loaded = reloaded(case.combiner, case.fit(case.oof), case.allow_pickle)
    expect(alike(case.predict(loaded, case.oof), case.predicted), "the loaded blend predicts something else.")


def fits_its_space(case: Case) -> None:
    if space := case.combiner.space:
        names = [f"member_{index}" for index in range(len(case.oof))]
        for params in sampled_params(lambda trial: space(trial, names), case.trials, seed=case.loss.kind):
            with trying(params):
                case.predict(case.fit(case.oof, params), case.oof)


CHECKS = (
    leaves_its_input_alone,
    beats_the_worst_member,
    is_repeatable,
    predicts_each_row_alone,
    takes_one_member_or_twins,
    takes_row_weights,
    survives_saving,
    fits_its_space,
)
