"""`autoens fit`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from autoens.atomic import check_writable
from autoens.cli import options
from autoens.cli.printing import print_json, tell
from autoens.errors import InputError
from autoens.report import text
from autoens.search.clock import Clock

if TYPE_CHECKING:
    from autoens.cli.labelled import Labelled
    from autoens.data.target import Target
    from autoens.estimators import AutoEns
    from autoens.evaluation import Evaluation

USUAL_SECONDS = 60.0


def fit(
    train: options.DataFile,
    target: options.TargetColumn,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model file.")] = Path(
        "model.autoens"
    ),
    test: Annotated[Path | None, Option(metavar="FILE", help="Untouched rows to score at the end.")] = None,
    task: options.Task = None,
    metric: options.MetricName = None,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    time_budget: Annotated[
        float | None, Option(metavar="SECONDS", help="By default 60, or no limit if --max-trials is given.")
    ] = None,
    max_trials: options.MaxTrials = None,
    learners: options.Learners = None,
    combiners: Annotated[str | None, Option(metavar="A,B", help="Such as 'greedy,weighted'.")] = None,
    max_latency_ms: Annotated[
        float | None, Option(metavar="MS", help="The longest that predicting one row may take.")
    ] = None,
    group: options.GroupColumn = None,
    time: options.TimeColumn = None,
    weight: options.WeightColumn = None,
    drop: options.Drop = None,
    role: options.Roles = None,
    sheet: options.Sheet = None,
    cv: options.Cv = None,
    seed: options.Seed = None,
    n_jobs: options.Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    run_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Keeps the trials, so that a run can go on later.")
    ] = None,
    no_tracking: options.NoTracking = False,
    tracking_uri: options.TrackingUri = None,
    experiment: options.Experiment = "autoens",
    register_as: options.RegisterAs = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Search for the best ensemble, and save it."""
    clock = Clock()  # Imports and reading count against the budget.
    check_writable(output)
    options.refuse_overwriting(output, train, test)

    from autoens.cli.labelled import Columns, Labelled
    from autoens.data.target import Target
    from autoens.estimators import AutoEnsClassifier, AutoEnsRegressor
    from autoens.evaluation import evaluate

    roles = options.parse_roles(role)
    columns = Columns(target, group, time, weight, drop or (), roles)
    training = Labelled.read(train, columns, task, sheet)
    aim = Target.infer(training.sample.y, task, positive)
    if aim.guessed:
        tell(text.guess(aim))
    untouched = _read_test(test, train, training, aim, roles, metric) if test else None

    model = (AutoEnsRegressor if aim.task == "regression" else AutoEnsClassifier)(
        USUAL_SECONDS if time_budget is None and max_trials is None else time_budget,
        max_trials=max_trials,
        metric=metric,
        learners=options.split_names(learners),
        combiners=options.split_names(combiners),
        cv=options.parse_cv(cv),
        roles=roles or None,
        positive=positive,
        threshold=options.parse_threshold(threshold),
        n_jobs=n_jobs,
        scheduler=scheduler,
        random_state=seed,
        tracking=not no_tracking,
        tracking_uri=tracking_uri,
        experiment=experiment,
        register_as=register_as,
        run_dir=run_dir,
        max_latency_ms=max_latency_ms,
        verbose=0 if quiet else 1,
    )
    model.fit_sample(training.sample, clock, spare_seconds=_seconds_to_save_and_exit(model.time_budget))
    model.save(output)

    tested = evaluate(model.ensemble_, untouched.sample, metric) if untouched else None
    if as_json:
        print_json(result_of(model, output, training, tested))
        return
    print(text.closing(model.summary_, aim))
    if test and untouched and tested:
        print(text.evaluation(tested, test.name, untouched.columns.weight))
    print(f"Saved {output}")


def _read_test(
    test: Path, train: Path, training: Labelled, aim: Target, roles: dict[str, str], metric: str | None
) -> Labelled:
    """The test rows, tried against the training table's rules so that a mistake costs no search."""
    from autoens.cli.labelled import Labelled
    from autoens.data.files import read_table
    from autoens.data.schema import Schema
    from autoens.evaluation import Truth
    from autoens.scoring import Scorer

    if test.exists() and test.samefile(train):
        raise InputError("--test names the training file, whose score would be too good. Give other rows.")
    schema, scorer = Schema.infer(training.sample.X, roles), Scorer.resolve(metric, aim)
    frame = read_table(test, needs=[training.columns.target, *schema.used])
    untouched = Labelled.of(frame, test, training.columns.for_scoring(frame), aim.task)
    try:
        schema.encode(untouched.sample.X)
        truth = Truth.of(untouched.sample, aim)
        scorer.check(truth.y, truth.weights)
    except InputError as error:
        raise InputError(f"In {test.name}: {error}") from error
    return untouched


def _seconds_to_save_and_exit(budget: float | None) -> float:
    # A longer search makes a larger model.
    return 0.0 if budget is None else min(0.7 + 0.005 * budget, 0.1 * budget)


def result_of(model: AutoEns, output: Path, training: Labelled, tested: Evaluation | None) -> dict[str, Any]:
    summary, target = model.summary_, model.ensemble_.target
    best = summary.trial(summary.best_single)
    facts = "metric direction score baseline_score rows validation seconds run_id tracking_uri notes warnings"
    return {
        "model": str(output),
        "target": target.name,
        "task": target.task,
        "positive": target.to_json()["classes"][target.positive] if target.task == "binary" else None,
        "threshold": getattr(model, "threshold_", None),
        **{name: getattr(summary, name) for name in facts.split()},
        "rows_left_out": training.left_out,
        "roles": {column.name: column.role for column in model.ensemble_.schema.columns},
        "trials": len(summary.trials),
        "best_single": {"trial": best.number, "learner": best.learner, "score": best.score},
        "recipe": asdict(summary.recipe),
        "test": tested and asdict(tested),
    }
