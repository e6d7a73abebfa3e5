"""`autoens log`"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autoens.cli import options
from autoens.errors import AutoEnsError, InputError

SILENCE_SECONDS = 30.0
"""No search is waiting, so the store has longer to answer than in a fit."""


def log(
    run: Annotated[Path, Argument(metavar="RUN_DIR", help="A run folder, or a model file that fit wrote.")],
    tracking_uri: options.TrackingUri = None,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="By default, the one that fit was given.")
    ] = None,
    trust: options.Trust = False,
) -> None:
    """Log to MLflow whatever it lacks of a finished run."""
    from autoens import persist
    from autoens.search.clock import Clock
    from autoens.tracking.place import Place
    from autoens.tracking.tracker import Tracker

    with _model_file_of(run) as model_file:
        ensemble, summary, settings = persist.load(model_file, trust=trust)
        place = Place.of(tracking_uri, experiment or settings["experiment"])
        with closing(Tracker(place, Clock(), SILENCE_SECONDS)) as tracker:
            tracker.begin_again(ensemble, summary, settings | {"experiment": place.experiment})
            if fault := tracker.complete(summary, model_file.absolute()):
                raise AutoEnsError(f"MLflow logging to {place.shown_uri} is incomplete: {fault}.")
    print(f"MLflow run {summary.run_id} at {place.shown_uri} has {len(summary.trials)} trials and the model.")


@contextmanager
def _model_file_of(run: Path) -> Iterator[Path]:
    """A run folder stays locked meanwhile, or a search that is using it would log the same trials."""
    from autoens.store import Store

    store = Store(run)
    if not run.is_dir():
        yield run
    elif not store.header():
        raise InputError(f"{run} is not a run folder. Give the --run-dir of a fit, or a model file.")
    else:
        with store.locked():
            if not store.model_file.exists():
                raise InputError(f"The search in {run} has not finished. Repeat its fit, which logs it too.")
            yield store.model_file
