"""A multilayer perceptron on one flat buffer of weights, with its gradient."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

MASK_POOL_ROWS = 2_048


class Network:
    """The buffer holds a scale for each input, then each layer's matrix and biases."""

    def __init__(self, sizes: Sequence[int], flat: np.ndarray | None = None) -> None:
        shapes = list(itertools.pairwise(sizes))
        lengths = [sizes[0], *(length for rows, columns in shapes for length in (rows * columns, columns))]
        self.sizes = list(sizes)
        self.flat = np.zeros(sum(lengths), np.float32) if flat is None else flat
        self.scales, *pieces = np.split(self.flat, np.cumsum(lengths)[:-1])
        self.matrices = [piece.reshape(shape) for piece, shape in zip(pieces[::2], shapes, strict=True)]
        self.biases = pieces[1::2]

    @classmethod
    def random(cls, sizes: Sequence[int], random: np.random.Generator) -> Network:
        network = cls(sizes)
        network.scales[:] = 1
        for matrix, biases in zip(network.matrices[:-1], network.biases, strict=False):
            matrix[:] = random.normal(0, np.sqrt(2 / len(matrix)), matrix.shape)
            biases[:] = random.uniform(-0.3, 0.3, biases.shape)
        return network

    def frozen(self) -> Frozen:
        # The input scales and each gate's half are folded into the matrices that follow them.
        matrices = [self.scales[:, None] * self.matrices[0], *(matrix / 2 for matrix in self.matrices[1:])]
        return Frozen([*zip(matrices, (biases[None] for biases in self.biases), strict=True)])

    def backpropagate(
        self,
        X: np.ndarray,
        slope_of_loss: Callable[[np.ndarray], np.ndarray],
        dropout: Dropout,
        into: Network,
    ) -> None:
        """Write the gradient of a batch's loss into the buffer of `into`."""
        activations, slopes = [X], []
        for layer, matrix in enumerate(self.matrices[:-1]):
            hidden = activations[-1] @ (matrix if layer else matrix * self.scales[:, None])
            hidden += self.biases[layer]
            gate = _gate(hidden)
            kept = dropout.apply(gate)
            output = hidden * kept
            # The slope of x * gate(x) is gate * (1 + 2x * (1 - gate)).
            slopes.append(kept + 2 * output * (1 - gate))
            activations.append(output)
        error = slope_of_loss(activations[-1] @ self.matrices[-1] + self.biases[-1])
        ones = np.ones(len(X), np.float32)
        for layer in reversed(range(len(self.matrices))):
            np.matmul(activations[layer].T, error, out=into.matrices[layer])
            np.matmul(ones, error, out=into.biases[layer])
            if layer:
                error = np.dot(error, self.matrices[layer].T)
                error *= slopes[layer - 1]
        np.einsum("ij,ij->i", into.matrices[0], self.matrices[0], out=into.scales)
        into.matrices[0] *= self.scales[:, None]


class Frozen(NamedTuple):
    """A network that only predicts. One row's time goes on calls to NumPy, so it makes few."""

    layers: list[tuple[np.ndarray, np.ndarray]]

    def scores(self, X: np.ndarray) -> np.ndarray:
        for depth, (matrix, biases) in enumerate(self.layers):
            if depth:
                X += X * np.tanh(X)
            X = X.dot(matrix)
            X += biases
        return X


def _gate(hidden: np.ndarray) -> np.ndarray:
    """The logistic function of 2x. Times x, it is close to GELU."""
    gate = np.tanh(hidden)
    gate += 1
    gate *= 0.5
    return gate


class Dropout:
    """Masks are windows on one random pool, because drawing new ones costs as much as a layer does."""

    def __init__(self, rate: float, width: int, random: np.random.Generator) -> None:
        self._random = random
        self._pool = (
            (random.random(MASK_POOL_ROWS * width, np.float32) >= rate) / np.float32(1 - rate)
            if rate
            else None
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        if self._pool is None:
            return values
        start = self._random.integers(len(self._pool) - values.size)
        return values * self._pool[start : start + values.size].reshape(values.shape)
