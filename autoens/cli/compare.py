"""`autoens compare`"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from autoens.cli import options
from autoens.cli.printing import aligned, print_json, tell
from autoens.report import text

if TYPE_CHECKING:
    import pandas as pd

    from autoens.compare import Comparison

USUAL_SECONDS = 10.0


def compare(
    train: options.DataFile,
    target: options.TargetColumn,
    learners: options.Learners = None,
    metrics: Annotated[
        str | None, Option("--metrics", "--metric", metavar="A,B", help="Learners are tuned on the first.")
    ] = None,
    time_budget: Annotated[
        float | None,
        Option(metavar="SECONDS", help="For each learner. By default 10, or no limit with --max-trials."),
    ] = None,
    max_trials: Annotated[int | None, Option(metavar="N", help="The most trials for each learner.")] = None,
    task: options.Task = None,
    positive: options.Positive = None,
    group: options.GroupColumn = None,
    time: options.TimeColumn = None,
    weight: options.WeightColumn = None,
    drop: options.Drop = None,
    role: options.Roles = None,
    sheet: options.Sheet = None,
    cv: options.Cv = None,
    seed: options.Seed = None,
    n_jobs: options.Jobs = None,
    no_tracking: options.NoTracking = False,
    tracking_uri: options.TrackingUri = None,
    experiment: options.Experiment = "autoens",
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Tune learners for equal time, and compare them."""
    import autoens.compare
    from autoens.cli.labelled import Columns, Labelled
    from autoens.data.target import Target

    roles = options.parse_roles(role)
    sample = Labelled.read(train, Columns(target, group, time, weight, drop or (), roles), task, sheet).sample
    if (aim := Target.infer(sample.y, task, positive)).guessed:
        tell(text.guess(aim))
    comparison = autoens.compare.compare(
        sample.X,
        sample.y,
        options.split_names(learners),
        options.split_names(metrics),
        USUAL_SECONDS if time_budget is None and max_trials is None else time_budget,
        task=task,
        sample_weight=sample.weights,
        groups=sample.groups,
        times=sample.times,
        random_state=seed or 0,
        on_learner=lambda name: None if quiet else tell(f"Tuning {name}"),
        max_trials=max_trials,
        cv=options.parse_cv(cv),
        roles=roles or None,
        positive=positive,
        n_jobs=n_jobs,
        tracking=not no_tracking,
        tracking_uri=tracking_uri,
        experiment=experiment,
    )
    if as_json:
        print_json(_as_json(comparison))
    else:
        print(_as_text(comparison))


def _as_json(comparison: Comparison) -> dict[str, Any]:
    by_row = {
        name: getattr(comparison, name).to_dict("index")
        for name in ("scores", "normalised", "ensembles", "searches")
    }
    intervals = {metric: comparison.intervals.loc[metric].to_dict("index") for metric in comparison.scores}
    return by_row | {
        "baseline": comparison.baseline.to_dict(),
        "intervals": intervals,
        "notes": comparison.notes,
    }


def _as_text(comparison: Comparison) -> str:
    first, scores = comparison.scores.columns[0], comparison.scores.copy()
    scores.loc["(baseline)"] = comparison.baseline
    searches = comparison.searches[["trials", "seconds"]].round(1)
    sections = {
        "Scores, out of fold": _table(scores, "#.4g"),
        "Normalised: the baseline is 0 and the best learner 1": _table(comparison.normalised, ".3f"),
        f"Gap to the best learner in {first}, with its paired 95% interval": _table(
            comparison.intervals.loc[first], "+.3g"
        ),
        f"The greedy blend's {first}, and what it loses without each learner": _table(
            comparison.ensembles, ".4g"
        ),
        "Searches": _table(searches, "g"),
    }
    return "\n\n".join([*(f"{title}\n{table}" for title, table in sections.items()), *comparison.notes])


def _table(frame: pd.DataFrame, style: str) -> str:
    rows = [[f"  {name}", *(format(value, style) for value in row)] for name, row in frame.iterrows()]
    return aligned([["", *frame.columns], *rows], right=range(1, frame.shape[1] + 1))
