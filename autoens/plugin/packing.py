"""Stores many alike states as a few long arrays, because each array costs a file in the model's zip."""

import math
from collections.abc import Sequence

import numpy as np

from autoens.plugin.records import State


def pack_states(states: Sequence[State]) -> State:
    """One state that holds all of `states`, such as those of a bag's ten thousand trees."""
    first = states[0] if states else None
    if isinstance(first, dict) and first and all(_same_keys(state, first) for state in states):
        return {"fields": {key: pack_states([state[key] for state in states]) for key in first}}
    if isinstance(first, np.ndarray) and all(_same_kind(state, first) for state in states):
        shapes = np.array([state.shape for state in states], np.int64)
        return {"cells": np.concatenate(states, axis=None), "shapes": shapes}
    return {"items": list(states)}


def unpack_states(packed: State) -> list[State]:
    if "fields" in packed:
        columns = [unpack_states(column) for column in packed["fields"].values()]
        return [dict(zip(packed["fields"], row, strict=True)) for row in zip(*columns, strict=True)]
    if "items" in packed:
        return packed["items"]
    states, start = [], 0
    for shape in packed["shapes"].tolist():
        end = start + math.prod(shape)
        states.append(packed["cells"][start:end].reshape(shape))
        start = end
    return states


def _same_keys(state: State, first: dict) -> bool:
    return isinstance(state, dict) and state.keys() == first.keys()


def _same_kind(state: State, first: np.ndarray) -> bool:
    return isinstance(state, np.ndarray) and (state.dtype, state.ndim) == (first.dtype, first.ndim)
