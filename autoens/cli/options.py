"""The arguments and options that several commands share, and how their text is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from autoens.errors import InputError

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file that fit wrote.")]
DataFile = Annotated[Path, Argument(metavar="DATA", help="A CSV, TSV, Parquet, Excel or JSON Lines file.")]

TargetColumn = Annotated[str, Option("--target", "-t", metavar="COL", help="The column to predict.")]
KnownTarget = Annotated[
    str | None, Option("--target", "-t", metavar="COL", help="By default, the column that fit was given.")
]
GroupColumn = Annotated[str | None, Option(metavar="COL", help="Rows with one value here stay together.")]
TimeColumn = Annotated[str | None, Option(metavar="COL", help="Validate forward in this column's order.")]
WeightColumn = Annotated[str | None, Option(metavar="COL", help="Each row's weight.")]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out. Can be repeated.")]
Roles = Annotated[
    list[str] | None,
    Option(metavar="COL=ROLE", help="number, category, date, text, id or constant. Can be repeated."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet, if several could be meant.")]
Task = Annotated[Literal["classification", "regression"] | None, Option(help="By default, a printed guess.")]
Positive = Annotated[str | None, Option(metavar="LABEL", help="The class that precision and F1 are about.")]
Threshold = Annotated[
    str | None,
    Option(metavar="RULE", help="For two classes: precision=0.9, recall=0.8, costs=FP,FN or a probability."),
]

MetricName = Annotated[str | None, Option(metavar="NAME", help="One of those that `autoens plugins` lists.")]
Learners = Annotated[str | None, Option(metavar="A,B", help="Such as 'lightgbm,bag(linear, bag_count=9)'.")]
MaxTrials = Annotated[int | None, Option(metavar="N", help="The most learner trials to run.")]
Cv = Annotated[str | None, Option("--cv", metavar="HOW", help="A number of folds, 'holdout' or 'time'.")]
Seed = Annotated[int | None, Option(metavar="N", help="Fixes the folds and the samplers.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Worker processes. By default, one for each core.")]

NoTracking = Annotated[bool, Option("--no-tracking", help="Log nothing to MLflow.")]
TrackingUri = Annotated[
    str | None, Option(metavar="URI", help="By default, MLFLOW_TRACKING_URI or sqlite:///mlflow.db.")
]
Experiment = Annotated[str, Option(metavar="NAME", help="The MLflow experiment.")]
RegisterAs = Annotated[str | None, Option(metavar="NAME", help="Add the model to MLflow's registry.")]

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
Trust = Annotated[bool, Option("--trust", help="Load members stored with pickle, which can run any code.")]


def split_names(listed: str | None) -> list[str] | None:
    """Split at the commas that are outside all brackets."""
    if listed is None:
        return None
    names, depth = [""], 0
    for character in listed:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            names.append("")
        else:
            names[-1] += character
    return [name.strip() for name in names if name.strip()]


def parse_roles(pairs: Sequence[str] | None) -> dict[str, str]:
    roles = {}
    for pair in pairs or ():
        column, _, role = pair.rpartition("=")
        if not column:
            raise InputError(f"Cannot read --role '{pair}'. Write it like postcode=category.")
        roles[column] = role.strip()
    return roles


def parse_cv(given: str | None) -> int | str | None:
    return int(given) if given and given.isdecimal() else given


def parse_threshold(given: str | None) -> Any:
    if given is None:
        return None
    name, _, listed = given.rpartition("=")
    try:
        values = [float(value) for value in listed.split(",")]
    except ValueError:
        raise InputError(
            f"Cannot read --threshold '{given}'. Write it like precision=0.9, recall=0.8, costs=1,5 or 0.3."
        ) from None
    value = values[0] if len(values) == 1 else values
    return {name.strip(): value} if name else value


def refuse_overwriting(output: Path | None, *inputs: Path | None) -> None:
    for source in inputs:
        if output and source and output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"Writing to {output} would replace an input. Choose another --output.")
