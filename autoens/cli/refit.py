"""`autoens refit`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from autoens.atomic import check_writable
from autoens.cli import options
from autoens.cli.fit import result_of
from autoens.cli.printing import print_json
from autoens.report import text


def refit(
    model: options.ModelFile,
    data: options.DataFile,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The new model file.")] = Path(
        "refit.autoens"
    ),
    target: options.KnownTarget = None,
    threshold: options.Threshold = None,
    group: options.GroupColumn = None,
    time: options.TimeColumn = None,
    weight: options.WeightColumn = None,
    sheet: options.Sheet = None,
    n_jobs: options.Jobs = None,
    no_tracking: options.NoTracking = False,
    tracking_uri: options.TrackingUri = None,
    experiment: options.Experiment = "autoens",
    register_as: options.RegisterAs = None,
    trust: options.Trust = False,
    as_json: options.AsJson = False,
) -> None:
    """Train a model's recipe on new data, with no search."""
    check_writable(output)
    options.refuse_overwriting(output, data)

    from autoens.cli.labelled import Labelled
    from autoens.estimators import load

    fitted = load(model, trust=trust)
    training = Labelled.for_model(
        fitted.ensemble_, data, target, sheet, group=group, time=time, weight=weight
    )
    fitted.set_params(
        threshold=fitted.threshold if threshold is None else options.parse_threshold(threshold),
        n_jobs=n_jobs,
        tracking=not no_tracking,
        tracking_uri=tracking_uri,
        experiment=experiment,
        register_as=register_as,
        verbose=0,
    )
    rows = training.sample
    fitted.refit(rows.X, rows.y, rows.weights, rows.groups, rows.times).save(output)
    if as_json:
        print_json(result_of(fitted, output, training, None))
    else:
        print(text.closing(fitted.summary_, fitted.ensemble_.target))
        print(f"Saved {output}")
