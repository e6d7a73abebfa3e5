"""Turns text into numbered tokens. They are hashed, so a model holds no word of its training text."""

import re
import zlib

import numpy as np

BUCKETS = 8192
PADDING, START, FIRST_WORD = 0, 1, 2
TOKEN = re.compile(r"\w+|\S")
DIGIT = re.compile(r"\d")


def tokenise(texts: np.ndarray, most: int) -> np.ndarray:
    """Rows x tokens, padded at the end. The text columns of a row are read one after another."""
    tokens = np.full((len(texts), most + 1), PADDING, np.int32)
    tokens[:, 0] = START
    for row, cells in zip(tokens, texts, strict=True):
        text = " ".join(cells)
        # A number rarely recurs, but its shape does.
        words = TOKEN.findall(DIGIT.sub("0", text.lower()))[:most]
        hashes = [zlib.crc32(word.encode(errors="replace")) for word in words]
        row[1 : len(words) + 1] = FIRST_WORD + np.array(hashes) % (BUCKETS - FIRST_WORD)
    return tokens


def batches_by_length(tokens: np.ndarray, size: int, order: np.ndarray) -> list[np.ndarray]:
    """The rows of `order` in batches of like length, which wastes little work on padding."""
    lengths = (tokens[order] != PADDING).sum(axis=1)
    # Only nearby rows are sorted together, so that batches differ from epoch to epoch.
    pools = np.arange(len(order)) // (8 * size)
    return np.split(order[np.lexsort([lengths, pools])], range(size, len(order), size))
