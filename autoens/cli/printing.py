"""Results go to stdout, and everything else to stderr."""

import json
import sys
from collections.abc import Sequence
from typing import Any


def tell(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, ensure_ascii=False, default=str))


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """Rows of cells as columns of text. Those whose places are in `right` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell.rjust(widths[at]) if at in right else cell.ljust(widths[at]) for at, cell in enumerate(row))
        for row in rows
    )
    return "\n".join("  ".join(cells).rstrip() for cells in padded)
