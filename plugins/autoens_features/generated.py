"""The columns that a set of options adds to a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from autoens.plugin import Params, Rows, State
from autoens_features.arithmetic import Arithmetic
from autoens_features.encodings import Encodings
from autoens_features.lookalikes import Lookalikes
from autoens_features.neighbours import Neighbours
from autoens_features.probe import Probe
from autoens_features.proportions import Proportions

GENERATORS: dict[str, Any] = {
    "encodings": Encodings,
    "arithmetic": Arithmetic,
    "neighbours": Neighbours,
    "lookalikes": Lookalikes,
    "proportions": Proportions,
}


@dataclass(frozen=True)
class Generated:
    generators: dict[str, Any]

    @classmethod
    def fit(cls, options: Params, train: Rows) -> tuple[Generated, list[np.ndarray]]:
        """Also the training rows' blocks of columns, in which no row sees its own target."""
        generators, blocks = {}, []
        if wanted := [name for name in GENERATORS if options.get(name) not in (None, False, "none")]:
            probe = Probe.fit(train)
            for name in wanted:
                if made := GENERATORS[name].fit(probe, options[name]):
                    generators[name], block = made
                    blocks.append(block)
        return cls(generators), blocks

    def extend(self, X: np.ndarray) -> np.ndarray:
        """New rows, with the generated columns after their own."""
        blocks = [generator.transform(X) for generator in self.generators.values()]
        return np.concatenate([X, *blocks], axis=1, dtype=np.float32) if blocks else X

    def save(self) -> State:
        return {name: generator.save() for name, generator in self.generators.items()}

    @classmethod
    def load(cls, state: State) -> Generated:
        return cls({name: GENERATORS[name](**fields) for name, fields in state.items()})
