"""A recurrent net over the table's text, trained by truncated backpropagation through time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from autoens.plugin import (
    Context,
    Learner,
    Params,
    Rows,
    State,
    TableInfo,
    TargetScale,
    loss_on,
    read_settings,
    softmax,
)
from autoens_torch.tokens import batches_by_length, tokenise

if TYPE_CHECKING:
    from optuna import Trial

    from autoens_torch.network import Network

MOST_EPOCHS = 20
PATIENCE = 2
RATE_DECAY = 0.75


@dataclass(frozen=True)
class Settings:
    cell: Literal["gru", "lstm", "elman"] = "gru"
    width: int = 32
    window: int = 16
    """How many tokens back a gradient reaches."""
    max_tokens: int = 128
    dropout: float = 0.2
    learning_rate: float = 0.003
    batch_size: int = 32


@dataclass(frozen=True)
class Recurrent:
    settings: Settings
    outputs: int
    target: TargetScale
    snapshots: list[np.ndarray]
    """All the weights, after each epoch."""

    @property
    def stages(self) -> int:
        return len(self.snapshots)

    def new_network(self) -> Network:
        from autoens_torch.network import Network

        settings = self.settings
        return Network(settings.cell, settings.width, settings.window, settings.dropout, self.outputs)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_stages(X, [self.stages])[0]

    def predict_stages(self, X: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
        network, tokens, predictions = self.new_network(), tokenise(X, self.settings.max_tokens), []
        for count in counts:
            network.restore(self.snapshots[count - 1])
            scores = network.scores(tokens)
            predictions.append(self.target.inverse(scores) if self.outputs == 1 else softmax(scores))
        return predictions

    def prefix(self, count: int) -> Recurrent:
        return replace(self, snapshots=self.snapshots[:count])

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> Recurrent:
        return cls(
            **state | {"settings": Settings(**state["settings"]), "target": TargetScale(**state["target"])}
        )


def fit(params: Params, train: Rows, context: Context) -> Recurrent:
    from torch.optim import Adam, lr_scheduler

    from autoens_torch.network import isolated

    settings = read_settings(Settings, params)
    model = Recurrent(settings, train.info.outputs, TargetScale.fit(train), [])
    tokens = context.cache(settings.max_tokens, lambda: tokenise(train.X, settings.max_tokens))
    y, random = model.target.forward(train.y), np.random.default_rng(context.seed)
    weights = np.ones(len(train)) if train.weights is None else train.weights / train.weights.mean()
    stopper, valid = context.stopper(PATIENCE, MOST_EPOCHS), None if context.stages else context.valid
    with isolated(context.seed, context.threads):
        network = model.new_network()
        optimiser = Adam(network.parameters(), settings.learning_rate)
        schedule = lr_scheduler.ExponentialLR(optimiser, RATE_DECAY)
        while True:
            batches = batches_by_length(tokens, settings.batch_size, random.permutation(len(train)))
            for batch in (batches[index] for index in random.permutation(len(batches))):
                network.learn(optimiser, tokens[batch], y[batch], weights[batch])
                if context.seconds_left <= 0:
                    break
            schedule.step()
            model.snapshots.append(network.snapshot())
            if stopper.should_stop(
                model.stages, None if valid is None else loss_on(valid, model.predict(valid.X))
            ):
                return model


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "cell": trial.suggest_categorical("cell", ["gru", "lstm", "elman"]),
        "width": trial.suggest_int("width", 16, 64, log=True),
        "window": trial.suggest_int("window", 4, 64, log=True),
        "dropout": trial.suggest_float("dropout", 0, 0.5),
        "learning_rate": trial.suggest_float("learning_rate", 1e-3, 2e-2, log=True),
    }


LEARNER = Learner(
    "rnn",
    fit,
    space,
    view="text",
    requires=("torch",),
    declines=lambda info: None if info.texts else "the table has no text column",
    cost=lambda params, info: 5e-4 * info.rows * params.get("epochs", 3 * PATIENCE),
    stages="epochs",
    randomised=True,
    opt_in=True,
    load=Recurrent.load,
)
