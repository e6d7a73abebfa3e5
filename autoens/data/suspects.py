"""Columns that make a validation score too good: leaks of the target, and groups of related rows.

Both are found by sorting the rows by a column and asking how much the targets of neighbours differ.
"""

import numpy as np

from autoens.data.cells import sample_rows
from autoens.data.roles import name_words, named_like_an_id
from autoens.data.schema import Schema
from autoens.data.table import Table

_CELLS_SAMPLED = 150_000
_GROUP_ROWS, _GROUP_COLUMNS, _FEWEST_GROUPS = 20_000, 20, 20
_ENTITIES = {"account", "client", "customer", "device", "household", "member", "participant", "patient"}
_ENTITIES |= {"person", "player", "session", "speaker", "student", "subject", "user"}
_ID_ENDINGS = {"id", "key", "code", "name", "no", "nr", "number"}


def likely_leaks(schema: Schema, table: Table, y: np.ndarray, task: str) -> list[str]:
    """The columns that alone leave under 2% of the target's variation."""
    size = int(np.clip(_CELLS_SAMPLED // max(1, len(table.levels)), 200, 2000))
    rows = sample_rows(len(y), size) if task == "regression" else _balanced_rows(y, size)
    # Shuffling keeps a file that is sorted by its target from lending that order to tied values.
    rows = np.random.default_rng(0).permutation(rows)
    target = _comparable(y[rows], task)
    kinds = len(np.unique(target))
    # Even a perfect column has a change of class at each border between classes.
    borders = 0 if task == "regression" else kinds - 1
    if len(rows) < 40 or kinds < 2 or _chance(target, task) * len(rows) < 15 + 2 * borders:
        return []
    ordered = target[np.argsort(table.values[rows].T, axis=1)]
    differences = _difference(ordered[:, 1:], ordered[:, :-1], task).sum(axis=1) - borders
    leaking = np.flatnonzero(differences < 0.02 * _chance(target, task) * len(rows))
    return list(dict.fromkeys(schema.sources[feature] for feature in leaking))


def likely_groups(schema: Schema, table: Table, y: np.ndarray | None, task: str) -> list[str]:
    """The columns whose repeated values seem to stand for one customer, patient or the like."""
    candidates = [
        (feature, name, needed)
        for feature, name in enumerate(schema.feature_names)
        if name == schema.sources[feature] and (needed := _agreement_needed(name, table.levels[feature])) <= 1
    ]
    rows = np.random.default_rng(0).permutation(sample_rows(len(table), _GROUP_ROWS))
    target = None if y is None or not candidates else _comparable(y[rows], task)
    found = []
    for feature, name, needed in candidates[:_GROUP_COLUMNS]:
        values = table.values[rows, feature]
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        repeats = values[order[1:]] == values[order[:-1]]
        if min(repeats.sum(), (~repeats).sum() + 1) < _FEWEST_GROUPS or repeats.mean() < 0.1:
            continue
        if needed == 0 or (target is not None and _agreement(target[order], repeats, task) >= needed):
            found.append(name)
    return found


def _agreement_needed(name: str, levels: int) -> float:
    """How alike the targets within a value must be: the more the name suggests a group, the less."""
    words = [word.removesuffix("id") for word in name_words(name) if word not in _ID_ENDINGS]
    if len(words) == 1 and words[0] in _ENTITIES:
        return 0
    if named_like_an_id(name):
        return 0.5
    return 0.8 if levels >= _FEWEST_GROUPS else np.inf


def _agreement(ordered: np.ndarray, repeats: np.ndarray, task: str) -> float:
    """1 if rows with the same value have the same target, and 0 if they differ as much as any rows."""
    chance = _chance(ordered, task)
    return 1 - _difference(ordered[1:], ordered[:-1], task)[repeats].mean() / chance if chance else 0.0


def _balanced_rows(y: np.ndarray, size: int) -> np.ndarray:
    """A sample in which a rare class still has rows enough to judge by."""
    members = np.split(np.argsort(y.astype(np.int16), kind="stable"), np.cumsum(np.bincount(y))[:-1])
    return np.concatenate([rows[sample_rows(len(rows), max(5, size // len(members)))] for rows in members])


def _comparable(y: np.ndarray, task: str) -> np.ndarray:
    """Classes as they are, and quantities as ranks, so that no outlier decides."""
    if task != "regression":
        return y
    _, places, counts = np.unique(y, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places]


def _difference(left: np.ndarray, right: np.ndarray, task: str) -> np.ndarray:
    return (left - right) ** 2 if task == "regression" else left != right


def _chance(target: np.ndarray, task: str) -> float:
    """The mean difference between two rows taken at random."""
    if task == "regression":
        return 2 * float(target.var())
    return 1 - float(((np.bincount(target) / len(target)) ** 2).sum())
