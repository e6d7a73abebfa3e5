"""The classic small net: one tanh or logistic layer, trained on whole batches by Rprop and stopped early."""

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

if TYPE_CHECKING:
    from optuna import Trial

# Riedmiller and Braun's factors. Their largest step, 50, saturates a unit at once on scaled inputs.
GROWTH, SHRINKAGE = 1.2, 0.5
FIRST_STEP, LEAST_STEP, LARGEST_STEP = 0.01, 1e-6, 1.0


@dataclass(frozen=True)
class Settings:
    hidden: int = 16
    activation: Literal["tanh", "logistic"] = "tanh"
    decay: float = 1e-4
    epochs: int = 500
    patience: int = 25


@dataclass(frozen=True)
class SmallNet:
    """The last row of each layer is its bias."""

    inner: np.ndarray
    outer: np.ndarray
    activation: str
    target: TargetScale

    def predict(self, X: np.ndarray) -> np.ndarray:
        outputs = self._outputs(self._hidden(X))
        return self.target.inverse(outputs) if outputs.shape[1] == 1 else outputs

    def _hidden(self, X: np.ndarray) -> np.ndarray:
        sums = X @ self.inner[:-1] + self.inner[-1]
        # The logistic function is written through tanh, which cannot overflow.
        return np.tanh(sums) if self.activation == "tanh" else (1 + np.tanh(sums / 2)) / 2

    def _outputs(self, hidden: np.ndarray) -> np.ndarray:
        scores = hidden @ self.outer[:-1] + self.outer[-1]
        return scores if scores.shape[1] == 1 else softmax(scores)

    def gradients(
        self, X: np.ndarray, targets: np.ndarray, shares: np.ndarray, decay: float
    ) -> list[np.ndarray]:
        """Of cross-entropy or squared error, for both layers. `shares` are row weights that sum to 1."""
        hidden = self._hidden(X)
        errors = (self._outputs(hidden) - targets) * shares[:, None]
        slopes = 1 - np.square(hidden) if self.activation == "tanh" else hidden * (1 - hidden)
        blame = errors @ self.outer[:-1].T * slopes
        return [
            np.vstack([X.T @ blame + decay * self.inner[:-1], blame.sum(axis=0)]),
            np.vstack([hidden.T @ errors + decay * self.outer[:-1], errors.sum(axis=0)]),
        ]

    def save(self) -> State:
        return asdict(self)

    @classmethod
    def load(cls, state: State) -> SmallNet:
        return cls(**state | {"target": TargetScale(**state["target"])})


class Rprop:
    """iRprop-: each weight has a step of its own, which grows while its gradient keeps one sign."""

    def __init__(self, layer: np.ndarray) -> None:
        self._steps, self._signs = np.full_like(layer, FIRST_STEP), np.zeros_like(layer)

    def move(self, gradient: np.ndarray) -> np.ndarray:
        signs = np.sign(gradient)
        agreement = signs * self._signs
        self._steps[agreement > 0] *= GROWTH
        self._steps[agreement < 0] *= SHRINKAGE
        self._steps.clip(LEAST_STEP, LARGEST_STEP, out=self._steps)
        # A weight that has just overshot rests for one epoch.
        self._signs = signs * (agreement >= 0)
        return -self._signs * self._steps


def fit(params: Params, train: Rows, context: Context) -> SmallNet:
    settings = read_settings(Settings, params)
    train, valid = train.hold_out(context.seed) if context.valid is None else (train, context.valid)
    best = net = _random_net(settings, train, context.seed)
    targets = net.target.forward(train.targets()).astype(np.float32)
    weights = np.ones(len(train)) if train.weights is None else train.weights
    shares = (weights / weights.sum()).astype(np.float32)
    inner_rule, outer_rule = Rprop(net.inner), Rprop(net.outer)
    stopper = replace(context, stages=None).stopper(settings.patience, settings.epochs)
    for epoch in range(1, settings.epochs + 1):
        inner, outer = net.gradients(train.X, targets, shares, settings.decay)
        net = replace(net, inner=net.inner + inner_rule.move(inner), outer=net.outer + outer_rule.move(outer))
        stop = stopper.should_stop(epoch, loss_on(valid, net.predict(valid.X)))
        best = net if stopper.best_stage == epoch else best
        if stop:
            break
    return best


def _random_net(settings: Settings, train: Rows, seed: int) -> SmallNet:
    random = np.random.default_rng(seed)

    def layer(inputs: int, units: int) -> np.ndarray:
        return random.normal(0, (inputs + 1) ** -0.5, (inputs + 1, units)).astype(np.float32)

    inner, outer = layer(train.X.shape[1], settings.hidden), layer(settings.hidden, train.info.outputs)
    return SmallNet(inner, outer, settings.activation, TargetScale.fit(train))


def space(trial: Trial, info: TableInfo) -> Params:
    return {
        "hidden": trial.suggest_int("hidden", 2, 64, log=True),
        "activation": trial.suggest_categorical("activation", ["tanh", "logistic"]),
        "decay": trial.suggest_float("decay", 1e-6, 1e-2, log=True),
    }


def cost(params: Params, info: TableInfo) -> float:
    settings = read_settings(Settings, params)
    per_row = settings.hidden * (1e-8 + 2e-10 * info.columns) + 3e-8 * info.outputs
    return min(settings.epochs, 6 * settings.patience) * (3e-4 + info.rows * per_row)


LEARNER = Learner("mlp_rprop", fit, space, cost=cost, randomised=True, opt_in=True, load=SmallNet.load)
