"""The main loop of the tracking process. Each message names a method of `Mirror`."""

from __future__ import annotations

from autoens.workers.child import connect_to_parent

FAULTS_IN_A_ROW = 3


def main() -> None:
    receive, send = connect_to_parent()
    from autoens.tracking.mirror import Mirror

    mirror, faults = Mirror(), 0
    while True:
        fault = None
        try:
            method, arguments = receive()
            # A store that is down is not asked about every trial, but the end is always worth a try.
            if method == "begin" or (mirror.run_id and (faults < FAULTS_IN_A_ROW or method != "log_trial")):
                getattr(mirror, method)(*arguments)
                faults = 0
        except Exception as error:
            fault, faults = (
                f"{type(error).__name__}: {str(error).splitlines()[0][:300] if str(error) else ''}",
                faults + 1,
            )
        send((mirror.run_id, fault))


if __name__ == "__main__":
    main()
