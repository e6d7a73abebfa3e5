"""Trains the net, and keeps its averaged weights at a few epochs so that the search can choose among them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from autoens.plugin import (
    Context,
    Params,
    Rows,
    State,
    TargetScale,
    loss_on,
    read_settings,
    softmax,
    stage_grid,
)
from autoens_neural.inputs import Inputs
from autoens_neural.network import Dropout, Frozen, Network
from autoens_neural.optimiser import Optimiser

CHUNK_ROWS = 1_024
KEPT_INPUT_CELLS = 20_000_000
"""Up to this size, the inputs are worked out once and not for each batch."""
WARM_UP = 0.05
"""The share of the schedule over which the learning rate rises."""


@dataclass(frozen=True)
class Settings:
    width: int = 128
    depth: int = 2
    learning_rate: float = 0.04
    dropout: float = 0.1
    decay: float = 0.1
    noise: float = 0.0
    """The deviation of the noise that is added to the inputs in training."""
    bins: int = 0
    frequency: float = 0.0
    """Of the waves. 0 for none."""
    epochs: int = 32
    log_target: bool = False


@dataclass(frozen=True)
class NetModel:
    inputs: Inputs
    target: TargetScale
    sizes: list[int]
    epochs: list[int]
    checkpoints: list[np.ndarray]
    """The weights after each of `epochs`."""

    @property
    def stages(self) -> int:
        return self.epochs[-1]

    @cached_property
    def _final(self) -> Frozen:
        # In single precision, a row's prediction would depend a little on the batch that it is in.
        return Network(self.sizes, self.checkpoints[-1].astype(np.float64)).frozen()

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.outputs(self._final, X)

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        networks = (Network(self.sizes, self.checkpoints[self._at(count)]) for count in counts)
        return [self.outputs(network.frozen(), X) for network in networks]

    def outputs(self, network: Frozen, X: np.ndarray) -> np.ndarray:
        if len(X) > CHUNK_ROWS:
            chunks = (X[start : start + CHUNK_ROWS] for start in range(0, len(X), CHUNK_ROWS))
            return np.concatenate([self.outputs(network, chunk) for chunk in chunks])
        scores = network.scores(self.inputs.transform(X))
        return self.target.inverse(scores) if self.sizes[-1] == 1 else softmax(scores)

    def prefix(self, count: int) -> NetModel:
        return replace(self, epochs=[count], checkpoints=[self.checkpoints[self._at(count)]])

    def _at(self, count: int) -> int:
        return max(0, int(np.searchsorted(self.epochs, count, side="right")) - 1)

    def save(self) -> State:
        fields = {"sizes": self.sizes, "epochs": self.epochs, "checkpoints": np.stack(self.checkpoints)}
        return {"inputs": self.inputs.save(), "target": self.target.save(), **fields}

    @classmethod
    def load(cls, state: State) -> NetModel:
        parts = {"inputs": Inputs(**state["inputs"]), "target": TargetScale(**state["target"])}
        return cls(**state | parts | {"checkpoints": [weights.copy() for weights in state["checkpoints"]]})


def batch_size(rows: int) -> int:
    return int(min(768, max(96, 6 * math.sqrt(rows))))


def fit(params: Params, train: Rows, context: Context) -> NetModel:
    settings, random = read_settings(Settings, params), np.random.default_rng(context.seed)
    inputs = Inputs.fit(train.X, settings.bins, settings.frequency, context.seed)
    target = TargetScale.fit(train, log=settings.log_target)
    sizes = [len(inputs.means), *[settings.width] * settings.depth, train.info.outputs]
    model = NetModel(inputs, target, sizes, [], [])

    network = Network.random(sizes, random)
    targets = target.forward(train.targets()).astype(np.float32)
    if train.info.task != "regression":
        network.biases[-1][:] = np.log(np.average(targets, axis=0, weights=train.weights) + 1e-4)
    averaged = Network(sizes, network.flat.copy())
    optimiser, dropout = Optimiser(network, settings.decay), Dropout(settings.dropout, settings.width, random)

    whole = inputs.transform(train.X) if len(train) * sizes[0] <= KEPT_INPUT_CELLS else None
    epochs = max(settings.epochs, context.stages or 0)
    batches = math.ceil(len(train) / batch_size(len(train)))
    stopper, kept = context.stopper(patience=math.inf, most=epochs), stage_grid(epochs)
    started, seconds, step = time.monotonic(), max(context.seconds_left, 1e-9), 0
    for epoch in range(1, epochs + 1):
        for rows in np.array_split(random.permutation(len(train)), batches):
            step += 1
            # A fit that is short of time runs through its schedule faster, and still ends cooled down.
            progress = max(step / (epochs * batches + 1), (time.monotonic() - started) / seconds)
            if progress >= 1:
                break
            slope = partial(_slope_of_loss, train, targets, rows)
            batch = inputs.transform(train.X[rows]) if whole is None else whole[rows]
            if settings.noise:
                batch += settings.noise * random.standard_normal(batch.shape, np.float32)
            network.backpropagate(batch, slope, dropout, into=optimiser.gradient)
            optimiser.step(settings.learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))
            averaged.flat += min(1, 10 / (step + 5)) * (network.flat - averaged.flat)
        loss = (
            loss_on(context.valid, model.outputs(averaged.frozen(), context.valid.X))
            if context.valid and epoch in kept[3:-1]
            else None
        )
        if not context.stages:
            stopper.patience = max(6, 0.9 * stopper.best_stage)
        stop = stopper.should_stop(epoch, loss)
        if stop or epoch in kept:
            model.epochs.append(epoch)
            model.checkpoints.append(averaged.flat.copy())
        if stop:
            break
    return model


def _slope_of_loss(train: Rows, targets: np.ndarray, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if train.info.task != "regression":
        error = softmax(scores) - targets[rows]
    else:
        error = scores - targets[rows]
        error = error.clip(-0.1, 0.1) if train.info.loss == "absolute" else error
    return (
        error / len(rows)
        if train.weights is None
        else error * (train.weights[rows, None] / len(rows)).astype(np.float32)
    )
