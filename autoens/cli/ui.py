"""`autoens ui`"""

import os
import socket
import sys
from typing import Annotated

from typer import Option

from autoens.cli import options
from autoens.cli.printing import tell
from autoens.errors import InputError
from autoens.tracking.place import QUIET_MLFLOW, Place

HOST = "127.0.0.1"
LEAN_SERVER = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PYTHONSAFEPATH": "1",  # A script in the working directory must not stand in for a library.
    "PYTHONWARNINGS": "ignore",
}


def ui(
    tracking_uri: options.TrackingUri = None,
    port: Annotated[int, Option(min=1, max=65535, metavar="N", help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Serve MLflow's pages for the tracked runs, to this machine only."""
    place = Place.of(tracking_uri)
    if place.uri.startswith(("http:", "https:")):
        raise InputError(f"These runs are on a server already. Open {place.shown_uri}.")
    if place.database and not place.database.is_file():
        raise InputError(f"There are no runs at {place.database}. Run autoens fit, or give --tracking-uri.")
    _check_free(port)
    tell(f"MLflow is starting. Open http://{HOST}:{port}/{place.latest_runs_page()} and end with Ctrl-C.")
    environment = QUIET_MLFLOW | LEAN_SERVER | dict(os.environ)
    # The URI can hold a password, so it stays out of the process list.
    environment["MLFLOW_BACKEND_STORE_URI"] = place.uri
    arguments = ["-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    os.execve(sys.executable, [sys.executable, *arguments], environment)


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Try --port.") from error
