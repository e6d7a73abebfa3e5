"""The forms in which learners can ask for a table. Each is built once, whatever the number of members."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.data.table import Table
from autoens.data.text import TextEncoder
from autoens.plugin import DenseEncoder, State
from autoens.plugin.encoding import ONE_HOT_LEVELS


@dataclass(frozen=True)
class Views:
    names: tuple[str, ...]
    native_levels: tuple[int, ...]
    texts: tuple[TextEncoder, ...]
    dense: DenseEncoder

    @classmethod
    def fit_transform(cls, table: Table, names: Iterable[str]) -> tuple[Views, dict[str, Any]]:
        fitted = [TextEncoder.fit(column) for column in table.texts.T]
        texts, tfidfs = tuple(encoder for encoder, _ in fitted), [tfidf for _, tfidf in fitted]
        native = _native(table, texts, tfidfs)
        levels = table.levels + (0,) * (native.shape[1] - len(table.levels))
        views = cls(tuple(sorted(set(names))), levels, texts, DenseEncoder.fit(native, levels))
        return views, views._derive(table, native, tfidfs)

    def only(self, names: Iterable[str]) -> Views:
        return replace(self, names=tuple(sorted(set(names))))

    def transform(self, table: Table) -> dict[str, Any]:
        tfidfs = [encoder.tfidf(table.texts[:, at]) for at, encoder in enumerate(self.texts)]
        return self._derive(table, _native(table, self.texts, tfidfs), tfidfs)

    def levels(self, name: str) -> tuple[int, ...]:
        if name in ("native", "ordinal"):
            return self.native_levels
        if name == "text":
            return (0,) * len(self.texts)
        extra = sum(self._rare_levels().values()) + sum(len(encoder.terms) for encoder in self.texts)
        return (0,) * (self.dense.width + (extra if name == "sparse" else 0))

    def _derive(self, table: Table, native: np.ndarray, tfidfs: list[Any]) -> dict[str, Any]:
        dense = self.dense.transform(native) if "dense" in self.names or "sparse" in self.names else native
        views = {"native": native, "dense": dense, "text": table.texts}
        if "ordinal" in self.names:
            views["ordinal"] = self._filled(native)
        if "onehot" in self.names:
            views["onehot"] = replace(self.dense, scaled=False).transform(native)
        if "sparse" in self.names:
            views["sparse"] = self._sparse(native, dense, tfidfs)
        return {name: views[name] for name in self.names}

    def _filled(self, native: np.ndarray) -> np.ndarray:
        """A missing number becomes the median, and a missing category the commonest one."""
        fill = np.zeros(native.shape[1], np.float32)
        fill[self.dense.numbers] = self.dense.centre
        return np.where(np.isnan(native), fill, native)

    def _rare_levels(self) -> dict[int, int]:
        """For each column with more categories than the dense view holds, how many more."""
        return {
            at: count - ONE_HOT_LEVELS
            for at, count in enumerate(self.native_levels)
            if count > ONE_HOT_LEVELS
        }

    def _sparse(self, native: np.ndarray, dense: np.ndarray, tfidfs: list[Any]) -> Any:
        rare_levels = self._rare_levels()
        if not tfidfs and not rare_levels:
            return dense
        from scipy import sparse

        blocks = [sparse.csr_matrix(dense)]
        for column, count in rare_levels.items():
            rows = np.flatnonzero(native[:, column] >= ONE_HOT_LEVELS)
            codes = native[rows, column].astype(np.int32) - ONE_HOT_LEVELS
            blocks.append(sparse.csr_matrix((np.ones(len(rows)), (rows, codes)), shape=(len(native), count)))
        # A TF-IDF row has length 1, which would leave it drowned out by the dense columns.
        return sparse.hstack([*blocks, *(4 * tfidf for tfidf in tfidfs)], format="csr", dtype=np.float32)

    def save(self) -> State:
        return {
            "names": self.names,
            "levels": self.native_levels,
            "texts": [encoder.save() for encoder in self.texts],
            "dense": self.dense.save(),
        }

    @classmethod
    def load(cls, state: State) -> Views:
        texts = tuple(TextEncoder(**text) for text in state["texts"])
        return cls(tuple(state["names"]), tuple(state["levels"]), texts, DenseEncoder(**state["dense"]))


def _native(table: Table, texts: tuple[TextEncoder, ...], tfidfs: list[Any]) -> np.ndarray:
    compact = [encoder.compact(table.texts[:, at], tfidfs[at]) for at, encoder in enumerate(texts)]
    return np.hstack([table.values, *compact]) if texts else table.values
