"""`autoens report`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from autoens.atomic import check_writable
from autoens.cli import options
from autoens.errors import InputError


def report(
    model: options.ModelFile,
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled rows that are new, for feature importance.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    target: options.KnownTarget = None,
    weight: options.WeightColumn = None,
    sheet: options.Sheet = None,
    trust: options.Trust = False,
) -> None:
    """Write one HTML page about a model and its search."""
    if not data and (target or weight or sheet):
        raise InputError("--target, --weight and --sheet go with --data.")
    check_writable(output)
    options.refuse_overwriting(output, model, data)

    from autoens.cli.labelled import Labelled
    from autoens.estimators import load

    fitted = load(model, trust=trust)
    if data:
        rows = Labelled.for_model(fitted.ensemble_, data, target, sheet, weight=weight).sample
        fitted.report(rows.X, rows.y, rows.weights).save(output)
    else:
        fitted.report().save(output)
    print(f"Saved {output}")
