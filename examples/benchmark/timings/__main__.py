"""Time each part of autoens beside the plain library call that does the same work.

    python timings [learners combiners metrics methods commands] [--only TEXT]

The tables are generated. A cell is autoens's seconds over the library's, then autoens's seconds.
"""

import argparse
import contextlib
import tempfile
import timeit
import warnings
from collections.abc import Callable

import pandas as pd
import parts
import surfaces
from tables import SHAPES, generated
from threadpoolctl import threadpool_limits

GROUPS = {
    "learners": parts.learners,
    "combiners": parts.combiners,
    "metrics": parts.metrics,
    "methods": surfaces.methods,
    "commands": surfaces.commands,
}
REPEAT_UNDER_SECONDS = 0.3


def seconds_of(call: Callable[[], object]) -> float:
    first = timeit.timeit(call, number=1)
    return first if first > REPEAT_UNDER_SECONDS else min(timeit.repeat(call, number=1, repeat=2))


def cell(ours: Callable[[], object], plain: Callable[[], object] | None) -> str:
    seconds = seconds_of(ours)
    return f"{seconds / seconds_of(plain):.1f}x {seconds:.2g}s" if plain else f"{seconds:.2g}s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(GROUPS))
    parser.add_argument("--only", nargs="+", default=[""], help="time only the names that hold one of these")
    parser.add_argument("--rows", type=int, help="use only the tables with this many rows")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), threadpool_limits(1):
        for group in args.groups:
            cells = {
                f"{rows}x{columns}, {classes}": {
                    name: cell(ours, plain)
                    for name, ours, plain in GROUPS[group](generated(rows, columns, classes))
                    if any(text in name for text in args.only)
                }
                for rows, columns, classes in SHAPES
                if args.rows in (None, rows)
            }
            print(pd.DataFrame(cells).fillna("").to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
