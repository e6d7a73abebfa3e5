"""The scikit-learn face of autoens."""

# So that inspect.signature works on public names whose annotations only a type checker imports.
from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from autoens import archive, evaluation, persist
from autoens.data.problem import Sample
from autoens.data.target import Target
from autoens.ensemble import Ensemble
from autoens.explain import doubt, reasons
from autoens.explain.importance import Importance, permutation_importance
from autoens.search.clock import Clock
from autoens.settings import Settings, stored_metric
from autoens.summary import Recipe, Summary

if TYPE_CHECKING:
    from autoens.report.page import Report


class AutoEns(BaseEstimator):
    """Searches for the best ensemble that the budget allows. docs/python.md describes each parameter."""

    _task: ClassVar[Literal["classification", "regression"]]
    ensemble_: Ensemble
    summary_: Summary
    settings_: dict[str, Any]
    """The parameters as they were at fit, and as the model file holds them."""

    def __init__(
        self,
        time_budget: float | None = 60,
        *,
        max_trials: int | None = None,
        metric: Any = None,
        learners: Sequence[Any] | None = None,
        combiners: Sequence[Any] | None = None,
        cv: Any = None,
        roles: Mapping[str, str] | None = None,
        positive: Any = None,
        threshold: Any = None,
        n_jobs: int | None = None,
        scheduler: Any = None,
        random_state: Any = None,
        tracking: bool = True,
        tracking_uri: str | None = None,
        experiment: str = "autoens",
        register_as: str | None = None,
        run_dir: str | Path | None = None,
        max_latency_ms: float | None = None,
        verbose: int | None = None,
    ) -> None:
        self.time_budget = time_budget
        self.max_trials = max_trials
        self.metric = metric
        self.learners = learners
        self.combiners = combiners
        self.cv = cv
        self.roles = roles
        self.positive = positive
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.scheduler = scheduler
        self.random_state = random_state
        self.tracking = tracking
        self.tracking_uri = tracking_uri
        self.experiment = experiment
        self.register_as = register_as
        self.run_dir = run_dir
        self.max_latency_ms = max_latency_ms
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None) -> Self:
        """Run the search. No split parts a group, and with `times` no model is scored on its past."""
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected. It is read as y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        self.fit_sample(Sample(X, y, sample_weight, groups, times), Clock())
        self._show_summary()
        return self

    def fit_sample(self, sample: Sample, clock: Clock, *, spare_seconds: float = 0.0) -> Self:
        """As `fit`, for a caller whose clock is already running and who shows the summary itself.

        The search ends `spare_seconds` before the budget does, for what the caller still has to do.
        """
        settings = Settings(**self.get_params(deep=False))
        clock.budget = (settings.time_budget or math.inf) - spare_seconds
        from autoens.run import run  # A model that only predicts never imports the search.

        outcome = run(sample, Target.infer(sample.y, self._task, self.positive), settings, clock)
        self.ensemble_, self.summary_, self.settings_ = outcome.ensemble, outcome.summary, settings.to_json()
        self.studies_ = outcome.studies
        self.oof_rows_, self.oof_predictions_ = outcome.scored_rows, outcome.oof
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None) -> Self:
        """Train the recipe on these rows alone, with no search. If that fails, the model stays as it was."""
        from autoens.refit import refit

        ensemble, sample = self._fitted, Sample(X, y, sample_weight, groups, times)
        settings = Settings(**self.get_params(deep=False) | {"metric": self._metric()})
        self.ensemble_, self.summary_ = refit(ensemble, self.summary_, sample, settings)
        self.settings_ = settings.to_json()
        for about_the_search in ("studies_", "oof_rows_", "oof_predictions_"):
            self.__dict__.pop(about_the_search, None)
        self._show_summary()
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted.predict(X)

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None, metric: Any = None) -> float:
        """The score on these rows, by the search's metric unless another is given."""
        return evaluation.score(self._fitted, Sample(X, y, sample_weight), metric or self._metric())

    def explain(self, X: Any, row: int = 0) -> reasons.Explanation:
        """The main reasons for one row's prediction, and the words in its texts that count most."""
        return reasons.explain(self._fitted, X, row)

    def importance(self, X: Any, y: Any, sample_weight: Any = None, metric: Any = None) -> pd.DataFrame:
        """Each column's permutation importance, on those of these rows that the model did not train on."""
        return self._importance(Sample(X, y, sample_weight), metric).columns

    def least_confident(self, X: Any, count: int = 10) -> pd.DataFrame:
        """The rows that are most worth a person's label: `row` is each one's position in X."""
        return doubt.least_confident(self._fitted, self._fitted.schema.encode(X), count)

    def report(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> Report:
        """A page to `save`, or to show in a notebook. Held-out rows add the columns' importance."""
        from autoens.report.page import Report
        from autoens.report.parameters import parameter_importance

        check_is_fitted(self)
        columns = None if X is None else self._importance(Sample(X, y, sample_weight), None)
        return Report.of(self.summary_, parameter_importance(self.summary_), columns)

    def save(self, path: str | Path) -> None:
        persist.save(self._fitted, self.summary_, self.settings_, Path(path))

    @property
    def score_(self) -> float:
        return self.summary_.score

    @property
    def recipe_(self) -> Recipe:
        return self.summary_.recipe

    @property
    def leaderboard_(self) -> pd.DataFrame:
        return self.summary_.leaderboard()

    @property
    def curves_(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary_.curves)

    @property
    def run_id_(self) -> str | None:
        return self.summary_.run_id

    @property
    def n_features_in_(self) -> int:
        return len(self.ensemble_.schema.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.ensemble_.schema.named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array([column.name for column in self.ensemble_.schema.columns], dtype=object)

    @property
    def _fitted(self) -> Ensemble:
        if not hasattr(self, "ensemble_"):
            check_is_fitted(self)
        return self.ensemble_

    def _metric(self) -> Any:
        return self.metric or stored_metric(self.settings_)

    def _importance(self, sample: Sample, metric: Any) -> Importance:
        return permutation_importance(self._fitted, sample, metric or self._metric())

    def _show_summary(self) -> None:
        from autoens.report import progress, text

        progress.display_for(self.verbose).say(text.closing(self.summary_, self.ensemble_.target))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.non_deterministic = self.time_budget is not None
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # Members hold native handles and closures, so they travel in their stored form.
        state = dict(super().__getstate__())
        if "ensemble_" in state:
            state["ensemble_"] = archive.pack(persist.state_of(self.ensemble_))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "ensemble_" in state:
            state = state | {"ensemble_": persist.restore(archive.unpack(state["ensemble_"]))}
        super().__setstate__(state)


class AutoEnsClassifier(ClassifierMixin, AutoEns):
    _task = "classification"

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        return self._fitted.outputs(self._fitted.schema.encode(X))

    @property
    def classes_(self) -> np.ndarray:
        assert self.ensemble_.target.classes is not None
        return self.ensemble_.target.classes

    @property
    def positive_(self) -> Any:
        """With two classes, the label that precision, recall and lift are about."""
        if len(self.classes_) != 2:
            raise AttributeError("Only a model with two classes has a positive label.")
        return self.classes_[self.ensemble_.target.positive]

    @property
    def threshold_(self) -> float:
        """With two classes, the probability of the positive one above which `predict` chooses it."""
        if len(self.classes_) != 2:
            raise AttributeError("Only a model with two classes has a threshold.")
        return self.ensemble_.threshold


class AutoEnsRegressor(RegressorMixin, AutoEns):
    _task = "regression"

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Rows x (lower, upper): conformal bounds that hold this share of the true values."""
        table = self._fitted.schema.encode(X)
        return self.ensemble_.interval(table, self.ensemble_.outputs(table), coverage)


def load(path: str | Path, *, trust: bool = False) -> AutoEnsClassifier | AutoEnsRegressor:
    """Open a saved model. No code from the file runs unless `trust` is set and a member needs pickle."""
    ensemble, summary, settings = persist.load(Path(path), trust=trust)
    model = (AutoEnsRegressor if ensemble.target.classes is None else AutoEnsClassifier)(
        **Settings.restorable(settings)
    )
    model.ensemble_, model.summary_, model.settings_ = ensemble, summary, settings
    return model
