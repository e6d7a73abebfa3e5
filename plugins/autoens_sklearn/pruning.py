"""Two cures for an overgrown tree that scikit-learn lacks. `sizes` is the weight of the rows in each node."""

from dataclasses import replace

import numpy as np

from autoens_sklearn.tree import Tree


def smooth(tree: Tree, sizes: np.ndarray, strength: float) -> Tree:
    """Give each node its posterior mean, with its parent's as a prior that is worth `strength` rows."""
    values = tree.values.copy()
    for parents in tree.splits_by_depth():
        for children in tree.children[parents].T:
            trust = (sizes[children] / (sizes[children] + strength))[:, None]
            values[children] = trust * values[children] + (1 - trust) * values[parents]
    return replace(tree, values=values)


def wasteful_splits(tree: Tree, sizes: np.ndarray, as_leaf: np.ndarray, columns: int) -> np.ndarray:
    """Minimum message length: a mask of the splits that take longer to state than they save.

    `as_leaf` is the length, in nats, of each node's targets if it does not split.
    """
    # A split states its column, its threshold, and for both children whether they split.
    statement = np.log(columns) + np.log(np.maximum(sizes - 1, 1)) + 2 * np.log(2)
    shortest, wasteful = as_leaf.copy(), np.zeros(len(sizes), bool)
    for nodes in reversed(tree.splits_by_depth()):
        as_split = statement[nodes] + shortest[tree.children[nodes]].sum(axis=1)
        wasteful[nodes] = as_leaf[nodes] <= as_split
        shortest[nodes] = np.minimum(as_leaf[nodes], as_split)
    return wasteful


def class_message_lengths(shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The length of each node's labels in the adaptive code that starts every class at half a row."""
    from scipy.special import gammaln

    prior = shares.shape[1] / 2
    by_class = gammaln(shares * sizes[:, None] + 0.5) - gammaln(0.5)
    return gammaln(sizes + prior) - gammaln(prior) - by_class.sum(axis=1)


def value_message_lengths(variances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The length of each node's values under a normal law, and of its two parameters, up to a constant."""
    # One imagined row with the root's variance keeps a node of equal values from being free.
    relative = (sizes * variances / (variances[0] or 1) + 1) / (sizes + 1)
    return sizes / 2 * np.log(relative) + np.log1p(sizes)
