"""What a search found, as plain data. It is stored in the model file."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypedDict

type Status = Literal["complete", "pruned", "failed", "stopped"]
RECIPE = "recipe"
"""Stands in a trial's `learner` field if the trial belongs to the recipe study."""


@dataclass
class Trial:
    number: int
    learner: str
    params: dict[str, Any]
    status: Status = "complete"
    score: float | None = None
    fold_scores: list[float] = field(default_factory=list)
    seconds: float = 0.0
    """Time spent on this trial, over all cores."""
    elapsed: float = 0.0
    """When the trial ended, in seconds since the run began."""
    ensemble_score: float | None = None
    """The score of the best blend known when the trial ended."""
    note: str = ""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """For a staged learner, the score after each number of stages."""
    member_score: float | None = None
    """For a bag, the mean score of its first few members, each alone."""
    suggested: dict[str, Any] = field(default_factory=dict)
    """The trial as Optuna knows it: each parameter's value and distribution."""
    relative_error: float | None = None
    """For a pruned trial, its loss over that of its learner's best, on the folds that it ran."""


@dataclass(frozen=True)
class RecipeMember:
    trial: int
    learner: str
    params: dict[str, Any]
    weight: float
    bag_count: int
    boost_rounds: int
    score: float
    """Out of fold, alone."""
    refit: bool
    """Whether it predicts with models fitted on all rows."""
    replicas: int
    stages: int | None
    """The bag count and boost rounds, as the learner's own fits and stages."""

    @property
    def name(self) -> str:
        return f"{self.learner} #{self.trial}"


@dataclass(frozen=True)
class Recipe:
    members: list[RecipeMember]
    combiner: str
    combiner_params: dict[str, Any]

    def __str__(self) -> str:
        lines = [
            f"  {member.weight:5.2f}  {member.learner} (trial {member.trial}), "
            f"bag count {member.bag_count}, boost rounds {member.boost_rounds}"
            for member in self.members
        ]
        return "\n".join([f"{self.combiner} of", *lines])


@dataclass(frozen=True)
class CurvePoint:
    trial: int
    learner: str
    axis: Literal["bag_count", "boost_rounds", "epochs"]
    count: int
    score: float
    member_score: float | None = None
    """On a bag count curve, the mean score of the bag's members."""


@dataclass(frozen=True)
class Subject:
    """What the model predicts, and from what."""

    target: str
    task: str
    roles: dict[str, int]
    """How many columns have each role."""
    positive: str | None
    threshold: float | None


class Points(TypedDict):
    x: list[float]
    y: list[float]


class Grid(TypedDict):
    x: list[Any]
    y: list[Any]
    z: list[list[float]]
    """A row for each of `y`."""


class ClassCurves(TypedDict):
    """One class against the rest."""

    label: str
    prevalence: float
    auc: float
    roc: Points
    precision_recall: Points
    lift: Points
    calibration: Points


class Residuals(TypedDict):
    density: Grid
    """Rows by predicted (x) and actual (y) value."""
    low: Points
    median: Points
    high: Points
    """The 5%, 50% and 95% points of actual less predicted, against the prediction."""
    histogram: Points


@dataclass(frozen=True)
class Diagnostics:
    """Aggregates of the out-of-fold predictions, with rows counted by their weights."""

    diversity: Grid
    """The correlations of the members' errors."""
    classes: list[ClassCurves] = field(default_factory=list)
    confusion: Grid | None = None
    """Rows by predicted (x) and actual (y) class."""
    residuals: Residuals | None = None


@dataclass
class Summary:
    key: str
    """Names this run, in its folder and in MLflow."""
    fingerprint: str
    metric: str
    direction: Literal["maximize", "minimize"]
    score: float
    baseline_score: float
    best_single: int
    """The number of the best learner trial."""
    recipe: Recipe
    trials: list[Trial]
    curves: list[CurvePoint]
    rows: int
    validation: str
    notes: list[str]
    warnings: list[str]
    seconds: float = 0.0
    busy_seconds: float = 0.0
    """Time that workers spent training and predicting."""
    run_id: str | None = None
    tracking_uri: str | None = None
    subject: Subject | None = None
    diagnostics: Diagnostics | None = None

    def trial(self, number: int) -> Trial:
        return next(trial for trial in self.trials if trial.number == number)

    def ranked_trials(self) -> list[Trial]:
        """The best finished ones first."""
        sign = -1 if self.direction == "maximize" else 1
        return sorted(
            self.trials,
            key=lambda trial: (
                trial.status != "complete",
                math.inf if trial.score is None or math.isnan(trial.score) else sign * trial.score,
            ),
        )

    def leaderboard(self) -> Any:
        """A data frame with a row for each trial, the best finished ones first."""
        import pandas as pd

        weights = {member.trial: member.weight for member in self.recipe.members}
        columns = ["learner", "score", "status", "seconds", "params", "fold_scores", "note"]
        board = pd.DataFrame(
            {"trial": trial.number, **{name: getattr(trial, name) for name in columns}}
            for trial in self.ranked_trials()
        )
        board.insert(3, "weight", board["trial"].map(weights).fillna(0.0))
        return board

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Summary:
        members = [RecipeMember(**member) for member in fields["recipe"]["members"]]
        nested: dict[str, Any] = {
            "recipe": Recipe(**fields["recipe"] | {"members": members}),
            "trials": [Trial(**trial) for trial in fields["trials"]],
            "curves": [CurvePoint(**point) for point in fields["curves"]],
            "subject": fields.get("subject") and Subject(**fields["subject"]),
            "diagnostics": fields.get("diagnostics") and Diagnostics(**fields["diagnostics"]),
        }
        return cls(**fields | nested)
