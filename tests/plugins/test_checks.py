"""The checks for plugin authors notice each kind of fault, and say what to do."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from autoens.plugin import Combiner, LinearBlend
from autoens.registry import installed
from autoens.testing import check_combiner, check_learner, check_metric


def built_in(name, **traits):
    return replace(installed().resolve("learner", name), tasks=("multiclass",), **traits)


def tampered(name, change):
    """A built-in whose fit first passes its rows and context through `change`."""
    sound = built_in(name)
    return replace(sound, fit=lambda params, train, context: sound.fit(params, *change(train, context)))


def scribble(train, context):
    train.X[0, 0] = 0
    return train, context


def litter(train, context):
    Path("log.txt").touch()
    return train, context


def unseeded(train, context):
    return train, replace(context, seed=int(np.random.default_rng().integers(2**31)))


FAULTY_LEARNERS = {
    "Declare holds_rows=True": lambda: built_in("knn", holds_rows=False),
    "declare weights=False": lambda: built_in("knn", weights=True),
    "two seeds gave one model": lambda: built_in("knn", randomised=True),
    "saved with pickle": lambda: built_in("naive_bayes", load=None),
    "is not installed": lambda: built_in("knn", requires=("no_such_library",)),
    "`cost` must be positive": lambda: built_in("knn", cost=lambda params, info: 0),
    "cheapest first": lambda: built_in(
        "knn", efforts=[{"k": 9}, {"k": 1}], cost=lambda params, info: params.get("k", 5)
    ),
    "The parameters were {'kk': 1}": lambda: built_in("knn", space=lambda trial, info: {"kk": 1}),
    "in class order": lambda: tampered(
        "knn", lambda train, context: (replace(train, y=2 - train.y), context)
    ),
    "changed the rows": lambda: tampered("naive_bayes", scribble),
    "into the working directory": lambda: tampered("naive_bayes", litter),
    "one seed gave two models": lambda: tampered("bag(naive_bayes, bag_count=3)", unseeded),
    "and it trained 5": lambda: tampered(
        "bag(naive_bayes)", lambda train, context: (train, replace(context, stages=5))
    ),
    "after its deadline": lambda: tampered(
        "bag(naive_bayes, bag_count=3)", lambda train, context: (train, replace(context, deadline=np.inf))
    ),
}


@pytest.mark.parametrize("message", FAULTY_LEARNERS)
def test_a_faulty_learner_is_caught(message):
    with pytest.raises(AssertionError) as caught:
        check_learner(FAULTY_LEARNERS[message]())
    assert message in str(caught.value)


class Nosy(LinearBlend):
    def predict(self, members):
        return members.mean(axis=0)


@pytest.mark.parametrize(
    ("message", "fit"),
    [
        ("reads a member whose weight is 0", lambda params, oof, *_: Nosy(np.eye(len(oof))[0])),
        ("each row summing to 1", lambda params, oof, *_: LinearBlend(np.ones(len(oof)))),
        ("a member made of noise", lambda params, oof, *_: LinearBlend(np.eye(len(oof))[-1])),
    ],
)
def test_a_faulty_combiner_is_caught(message, fit):
    with pytest.raises(AssertionError, match=message):
        check_combiner(Combiner("faulty", fit, load=LinearBlend.load))


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ("declares 'maximize'", {"direction": "maximize"}),
        ("Declare reads='probabilities'", {"reads": "ranks"}),
        ("`reads` must be one of", {"tasks": ("regression",)}),
        ("a weight of 2", {"score": lambda y, predicted, weights: -predicted[np.arange(len(y)), y].mean()}),
        ("not a finite number", {"score": lambda y, predicted, weights: np.nan}),
    ],
)
def test_a_faulty_metric_is_caught(message, fault):
    with pytest.raises(AssertionError, match=message):
        check_metric(replace(installed().get("metric", "log_loss"), **fault))
