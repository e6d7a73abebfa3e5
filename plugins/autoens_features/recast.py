"""The dense view on another scale, and with generated columns."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from autoens.plugin import DenseEncoder, Rows, State, TargetScale
from autoens_features.generated import Generated
from autoens_features.scalings import SCALINGS

NEIGHBOURS = {"encodings": "singles", "neighbours": True}
GENERATED: dict[str, Any] = {
    "none": {},
    "lookalikes": NEIGHBOURS | {"lookalikes": True},
    "neighbours": NEIGHBOURS,
}


@dataclass(frozen=True)
class Options:
    generated: Literal["none", "lookalikes", "neighbours"] = "none"
    scaling: Literal["robust", "ranks", "whitened"] = "robust"


@dataclass(frozen=True)
class Recast:
    scaling: str
    scaler: Any
    """None for the view's own scale."""
    generated: Generated
    encoder: DenseEncoder | None
    """Brings the generated columns, if there are any, to the view's scale."""

    @classmethod
    def fit(cls, options: Options, train: Rows, *, log_target: bool) -> tuple[Recast, Rows]:
        """Also the training rows, recast so that none sees its own target."""
        scaled = TargetScale.fit(train, log=log_target).apply(train)
        generated, blocks = Generated.fit(GENERATED[options.generated], scaled)
        encoder = None
        if blocks:
            columns = np.hstack(blocks, dtype=np.float32)
            encoder = DenseEncoder.fit(columns, [0] * columns.shape[1])
        scaler = SCALINGS[options.scaling].fit(train.X) if options.scaling in SCALINGS else None
        self = cls(options.scaling, scaler, generated, encoder)
        return self, _holding(train, self._joined(train.X, blocks))

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._joined(X, self.generated.blocks(X))

    def apply(self, rows: Rows) -> Rows:
        return _holding(rows, self.transform(rows.X))

    def _joined(self, X: np.ndarray, blocks: list[np.ndarray]) -> np.ndarray:
        parts = [self.scaler.transform(X) if self.scaler else X]
        if self.encoder:
            parts.append(self.encoder.transform(np.concatenate(blocks, axis=1, dtype=np.float32)))
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def save(self) -> State:
        return {
            "scaling": self.scaling,
            "scaler": self.scaler and dict(vars(self.scaler)),
            "generated": self.generated.save(),
            "encoder": self.encoder and self.encoder.save(),
        }

    @classmethod
    def load(cls, state: State) -> Recast:
        scaler = state["scaler"] and SCALINGS[state["scaling"]](**state["scaler"])
        encoder = state["encoder"] and DenseEncoder(**state["encoder"])
        return cls(state["scaling"], scaler, Generated.load(state["generated"]), encoder)


def _holding(rows: Rows, X: np.ndarray) -> Rows:
    return replace(rows, X=X, info=replace(rows.info, levels=(0,) * X.shape[1]))
