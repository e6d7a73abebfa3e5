"""Turns probabilities into votes."""

import numpy as np


def as_votes(probabilities: np.ndarray) -> np.ndarray:
    """1 for the likeliest class and 0 for the others, along the last axis."""
    return np.eye(probabilities.shape[-1])[probabilities.argmax(axis=-1)]
