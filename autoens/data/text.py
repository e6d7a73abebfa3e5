"""Free text as numbers: TF-IDF over hashed words and letter runs, and a compact form of that."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autoens.plugin import State

BUCKETS = 2**20
MOST_TERMS = 30_000
COMPACT_WIDTH = 24
SAMPLE_CHARACTERS = 2_000_000
LETTER_RUNS_UP_TO = 1_500_000
"""Letter runs cost ten times what words do, so only columns with at most this many characters get them."""


@dataclass(frozen=True)
class TextEncoder:
    letter_runs: bool
    terms: np.ndarray
    """The hash buckets that are kept."""
    idf: np.ndarray
    components: np.ndarray

    @classmethod
    def fit(cls, texts: np.ndarray) -> tuple[TextEncoder, Any]:
        """The encoder, and the TF-IDF of `texts`, since hashing them is the dear part."""
        from sklearn.utils.extmath import randomized_svd

        characters = sum(map(len, texts))
        letter_runs = characters <= LETTER_RUNS_UP_TO
        counts = _hashed(texts, letter_runs)
        documents = np.bincount(counts.indices, minlength=BUCKETS)
        commonest = np.argsort(-documents, kind="stable")[:MOST_TERMS]
        terms = np.sort(commonest[: max(1, (documents[commonest] > 1).sum())])
        idf = (1 + np.log((1 + len(texts)) / (1 + documents[terms]))).astype(np.float32)
        encoder = cls(letter_runs, terms, idf, np.empty(0))
        tfidf = encoder._weigh(counts)
        sample = tfidf[:: 1 + characters // SAMPLE_CHARACTERS]
        _, _, components = randomized_svd(sample, min(COMPACT_WIDTH, *sample.shape), n_iter=2, random_state=0)
        return replace(encoder, components=np.ascontiguousarray(components.T, dtype=np.float32)), tfidf

    def tfidf(self, texts: np.ndarray) -> Any:
        return self._weigh(_hashed(texts, self.letter_runs))

    def compact(self, texts: np.ndarray, tfidf: Any) -> np.ndarray:
        """The main directions of the TF-IDF, then counts of characters, digits and capitals."""
        shape = [(len(text), sum(map(str.isdigit, text)), sum(map(str.isupper, text))) for text in texts]
        return np.hstack([tfidf @ self.components, np.log1p(np.reshape(shape, (-1, 3)))], dtype=np.float32)

    def _weigh(self, counts: Any) -> Any:
        from sklearn.preprocessing import normalize

        kept = counts[:, self.terms]
        kept.data = (1 + np.log(kept.data)) * self.idf[kept.indices]
        return normalize(kept, copy=False)

    def save(self) -> State:
        return dict(vars(self))


def _hashed(texts: np.ndarray, letter_runs: bool) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    common = {"n_features": BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    counts = HashingVectorizer(ngram_range=(1, 2), **common).transform(texts)
    if letter_runs:
        counts += HashingVectorizer(analyzer="char_wb", ngram_range=(2, 3), **common).transform(texts)
    return counts
