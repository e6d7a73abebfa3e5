"""The command line. A command imports its libraries only when it runs, so that `--help` is instant."""

import io
import os
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from autoens.cli import compare, evaluate, explain, fit, inspect, log, plugins, predict, refit, report, ui
from autoens.cli.printing import tell
from autoens.errors import AutoEnsError, InputError


class Commands(TyperGroup):
    """Ends a failure that we foresee with one plain message: status 2 if the user can mend it, else 1."""

    def invoke(self, ctx: Any) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except AutoEnsError as error:
            tell(f"Error: {error}")
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants. Python flushes stdout once more at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


# Without Rich, help is quick to print and nobody's text is read as markup.
app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(fit.fit)
app.command()(predict.predict)
app.command()(evaluate.evaluate)
app.command()(explain.explain)
app.command()(report.report)
app.command()(refit.refit)
app.command()(inspect.inspect)
app.command()(compare.compare)
app.command()(plugins.plugins)
app.command()(ui.ui)
app.command()(log.log)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"autoens {version('autoens')}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A table goes in, and a tuned, tracked ensemble comes out."""


def main() -> None:
    warnings.showwarning = lambda message, *where, **more: tell(f"Warning: {message}")
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    app(prog_name="autoens")
