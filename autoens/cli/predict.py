"""`autoens predict`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from autoens.cli import options

if TYPE_CHECKING:
    import pandas as pd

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
    write_chunks((_predicted(ensemble, chunk, kept) for chunk in chunks), output)


def _predicted(ensemble: Ensemble, chunk: pd.DataFrame, kept: list[str]) -> pd.DataFrame:
    import pandas as pd

    schema, classes = ensemble.schema, ensemble.target.classes
    # A model that was fitted without column names goes by position, so extra columns must not count.
    has_extras = not schema.named and chunk.shape[1] > len(schema.columns)
    outputs = ensemble.outputs(schema.encode(chunk.drop(columns=kept) if has_extras else chunk))
    parts = [chunk[kept], pd.DataFrame({"prediction": ensemble.decide(outputs)}, chunk.index)]
    if classes is not None:
        parts.append(pd.DataFrame(outputs, chunk.index, [f"proba_{label}" for label in classes]))
    return pd.concat(parts, axis=1)
