"""AdamW, with Muon's orthogonalised steps for every matrix but the last."""

import numpy as np

from autoens_neural.network import Network

MOMENTUM, SQUARE_MOMENTUM = 0.9, 0.97
# Jordan et al.'s quintic, which drives every singular value towards 1 in few steps.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 3
MUON_SCALE = 0.2
"""Makes an orthogonalised step about as large as one of Adam's, so that one learning rate serves both."""


class Optimiser:
    def __init__(self, network: Network, decay: float) -> None:
        self._network, self._decay = network, decay
        self.gradient, self._mean, self._step = (Network(network.sizes) for _ in range(3))
        self._square = np.zeros_like(network.flat)
        self._count = 0

    def step(self, rate: float) -> None:
        gradient, mean, step = self.gradient.flat, self._mean.flat, self._step.flat
        self._count += 1
        mean += (1 - MOMENTUM) * (gradient - mean)
        self._square += (1 - SQUARE_MOMENTUM) * (gradient * gradient - self._square)
        correction = (1 - SQUARE_MOMENTUM**self._count) ** 0.5 / (1 - MOMENTUM**self._count)
        np.divide(mean, np.sqrt(self._square) + 1e-9, out=step)
        step *= correction
        for layer, matrix in enumerate(self._step.matrices[:-1]):
            ahead = MOMENTUM * self._mean.matrices[layer] + (1 - MOMENTUM) * self.gradient.matrices[layer]
            matrix[:] = _orthogonalised(ahead) * (MUON_SCALE * max(matrix.shape) ** 0.5)
        for matrix in self._network.matrices:
            matrix *= 1 - rate * self._decay
        self._network.flat -= rate * step


def _orthogonalised(matrix: np.ndarray) -> np.ndarray:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * (gram @ gram.T)) @ matrix
    return matrix
