"""`autoens predict`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from autoens.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from autoens.data.table import Table
    from autoens.ensemble import Ensemble


def predict(
    model: options.ModelFile,
    data: options.DataFile,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to copy to the output. Can be repeated.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="CSV, TSV, Parquet or xlsx. By default, CSV on stdout."
        ),
    ] = None,
    interval: Annotated[
        float | None, Option(metavar="COVERAGE", help="For regression: add bounds, such as 0.9 for 90%.")
    ] = None,
    least_confident: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the N rows that are most worth a person's label.")
    ] = None,
    sheet: options.Sheet = None,
    trust: options.Trust = False,
) -> None:
    """Predict each row of a file, in the file's order."""
    from autoens import persist
    from autoens.data.files import read_chunks
    from autoens.data.output import check_output, write_chunks

    check_output(output)
    options.refuse_overwriting(output, model, data)
    ensemble, _, _ = persist.load(model, trust=trust)
    kept = list(dict.fromkeys(keep or ()))
    features = ensemble.schema.used if ensemble.schema.named else []
    chunks = read_chunks(data, needs=list(dict.fromkeys([*features, *kept])), sheet=sheet)
    if least_confident:
        write_chunks([_most_doubtful(ensemble, chunks, kept, interval, least_confident)], output)
    else:
        write_chunks((_predicted(ensemble, chunk, kept, interval) for chunk in chunks), output)


def _predicted(
    ensemble: Ensemble, chunk: pd.DataFrame, kept: list[str], coverage: float | None
) -> pd.DataFrame:
    table = _encoded(ensemble, chunk, kept)
    return _side_by_side(chunk[kept], ensemble.frame(table, ensemble.outputs(table), coverage))


def _most_doubtful(
    ensemble: Ensemble, chunks: Iterator[pd.DataFrame], kept: list[str], coverage: float | None, count: int
) -> pd.DataFrame:
    import pandas as pd

    from autoens.explain.doubt import least_confident

    listed, rows_before = [], 0
    for chunk in chunks:
        found = least_confident(ensemble, _encoded(ensemble, chunk, kept), count, coverage)
        # Whoever labels a row needs to see it, so by default every column is kept.
        cells = chunk[kept] if kept else chunk.rename(columns={name: f"input_{name}" for name in found})
        rows = found.pop("row")
        listed.append(_side_by_side((rows + rows_before).to_frame(), cells.iloc[rows], found))
        rows_before += len(chunk)
    everything = pd.concat(listed)
    return everything.iloc[(-everything.iloc[:, -1].to_numpy()).argsort(kind="stable")[:count]]


def _encoded(ensemble: Ensemble, chunk: pd.DataFrame, kept: list[str]) -> Table:
    # A model that was fitted without column names goes by position, so extra columns must not count.
    has_extras = not ensemble.schema.named and chunk.shape[1] > len(ensemble.schema.columns)
    return ensemble.schema.encode(chunk.drop(columns=kept) if has_extras else chunk)


def _side_by_side(*frames: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    return pd.concat([frame.reset_index(drop=True) for frame in frames], axis=1)
