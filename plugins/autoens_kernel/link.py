"""Turns a regression on the classes' indicators into probabilities."""

import numpy as np

from autoens.plugin import logit_weights, softmax

PRIOR = np.array([1.0, 0.5, 0.1])


def fit_link(held_out: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`held_out` is rows x classes, each row from a fit that did not see it."""
    return logit_weights(_terms(held_out), y, weights, PRIOR, penalty=0.1)


def linked(link: np.ndarray, values: np.ndarray) -> np.ndarray:
    return softmax(link.dot(_terms(values.ravel())).reshape(values.shape))


def _terms(values: np.ndarray) -> np.ndarray:
    """Rising functions of the regression's outputs, whose weighted sum makes good logits."""
    positive = (values + np.sqrt(np.square(values) + 0.002)) / 2
    return np.array([values, np.log(positive + 0.05), np.log(positive)])
