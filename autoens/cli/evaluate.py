"""`autoens evaluate`"""

from dataclasses import asdict

from autoens.cli import options
from autoens.cli.printing import print_json
from autoens.report import text


def evaluate(
    model: options.ModelFile,
    data: options.DataFile,
    target: options.KnownTarget = None,
    metric: options.MetricName = None,
    group: options.GroupColumn = None,
    weight: options.WeightColumn = None,
    sheet: options.Sheet = None,
    trust: options.Trust = False,
    as_json: options.AsJson = False,
) -> None:
    """Score a model on labelled rows that it has not seen."""
    from autoens import evaluation, persist
    from autoens.cli.labelled import Labelled
    from autoens.settings import stored_metric

    ensemble, _, settings = persist.load(model, trust=trust)
    untouched = Labelled.for_model(ensemble, data, target, sheet, group=group, weight=weight)
    result = evaluation.evaluate(ensemble, untouched.sample, metric or stored_metric(settings))
    if as_json:
        print_json(asdict(result) | {"rows_left_out": untouched.left_out})
    else:
        print(text.evaluation(result, data.name, weight))
