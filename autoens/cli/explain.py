"""`autoens explain`"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from autoens.cli import options
from autoens.cli.printing import aligned, print_json
from autoens.errors import InputError

if TYPE_CHECKING:
    from autoens.explain.importance import Importance
    from autoens.explain.reasons import Explanation


def explain(
    model: options.ModelFile,
    data: options.DataFile,
    row: Annotated[
        int | None, Option(min=0, metavar="N", help="The row to explain, counted from 0. By default, 0.")
    ] = None,
    importance: Annotated[
        bool, Option("--importance", help="Rank the columns instead, on labelled rows that are new.")
    ] = False,
    top: Annotated[int, Option(min=1, metavar="N", help="How many columns and words to print.")] = 10,
    target: options.KnownTarget = None,
    metric: options.MetricName = None,
    weight: options.WeightColumn = None,
    sheet: options.Sheet = None,
    trust: options.Trust = False,
    as_json: options.AsJson = False,
) -> None:
    """Give the main reasons for one row's prediction."""
    if importance and row is not None:
        raise InputError("--importance is about all rows, and --row about one. Give one of them.")
    if not importance and (target or metric or weight):
        raise InputError("--target, --metric and --weight go with --importance.")

    from autoens import persist
    from autoens.cli.labelled import Labelled
    from autoens.data.files import read_table
    from autoens.explain import reasons
    from autoens.explain.importance import permutation_importance
    from autoens.settings import stored_metric

    ensemble, _, settings = persist.load(model, trust=trust)
    result: Importance | Explanation
    if importance:
        sample = Labelled.for_model(ensemble, data, target, sheet, weight=weight).sample
        result = permutation_importance(ensemble, sample, metric or stored_metric(settings))
        words = _ranking(result, top)
    else:
        frame = read_table(data, needs=ensemble.schema.used if ensemble.schema.named else (), sheet=sheet)
        result = reasons.explain(ensemble, frame, row or 0)
        words = result.text(top)
    if as_json:
        print_json({name: _plain(value) for name, value in vars(result).items() if name != "about"})
    else:
        print(words)


def _ranking(importance: Importance, top: int) -> str:
    ranked = importance.columns.head(top).values
    rows = [[f"  {rise:.3g}", f"+/- {spread:.2g}", name] for name, rise, spread in ranked]
    return f"{importance.caption(top)}\n{aligned(rows, right=[0])}"


def _plain(value: Any) -> Any:
    return value.to_dict("records") if hasattr(value, "to_dict") else value
