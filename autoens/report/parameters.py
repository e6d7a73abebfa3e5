"""Which parameters mattered in each study, by Optuna's PED-ANOVA on the stored trials."""

import re
import warnings
from collections import defaultdict

import optuna
from optuna.trial import TrialState

from autoens.search.studies import add_finished, quiet_optuna
from autoens.summary import RECIPE, Summary, Trial

FEWEST_TRIALS = 5


def parameter_importance(summary: Summary) -> dict[str, dict[str, float]]:
    """For each study with enough trials, each parameter's share, the largest first."""
    studies = defaultdict(list)
    for trial in summary.trials:
        if trial.suggested and (trial.score is not None or trial.relative_error is not None):
            studies[trial.learner].append(trial)
    sign = -1 if summary.direction == "maximize" else 1
    with quiet_optuna(), warnings.catch_warnings(action="ignore"):
        found = {name: _shares(trials, sign) for name, trials in studies.items()}
    if RECIPE in found:
        names = {str(trial.number): f"{trial.learner} #{trial.number}" for trial in summary.trials}
        found[RECIPE] = {
            re.sub(r"^trial(\d+)\.", lambda match: f"{names[match[1]]}: ", name): share
            for name, share in found[RECIPE].items()
        }
    return {name: shares for name, shares in found.items() if shares}


def _shares(trials: list[Trial], sign: int) -> dict[str, float]:
    errors = {trial.number: sign * trial.score for trial in trials if trial.score is not None}
    if len(trials) < FEWEST_TRIALS or not errors:
        return {}
    study, best = optuna.create_study(), min(errors.values())
    for trial in trials:
        # A pruned trial counts by how far behind it was when it stopped.
        behind = best + abs(best) * ((trial.relative_error or 1) - 1)
        add_finished(study, trial.suggested, TrialState.COMPLETE, errors.get(trial.number, behind))
    # A small study has too few trials in the default top tenth to compare with the rest.
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=max(0.1, 2.5 / len(trials)))
    shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: float(share) for name, share in shares.items() if share > 0}
