"""The `umbo` command. Each command imports what it needs when it runs, so that help is instant."""

import io
import sys
from typing import Annotated

import typer

from umbo import __version__
from umbo.cli.adapt import adapt
from umbo.cli.analyze import analyze
from umbo.cli.audit import audit
from umbo.cli.backup import backup
from umbo.cli.demo import demo
from umbo.cli.evaluate import evaluate
from umbo.cli.export import export
from umbo.cli.pipes import quiet_on_closed_pipes
from umbo.cli.restore import restore
from umbo.cli.serve import serve
from umbo.cli.study import study
from umbo.cli.terminal import plain
from umbo.cli.train import train
from umbo.cli.tympanogram import tympanogram
from umbo.errors import UmboError, UsageError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (demo, analyze, tympanogram, serve, audit, evaluate, train, adapt, export, backup, restore):
    # A tympanogram may start with a negative pressure, which is no option.
    app.command(context_settings={"ignore_unknown_options": command is tympanogram})(command)
app.add_typer(study, name="study")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"umbo {__version__}")
        raise typer.Exit


@app.callback()
def _umbo(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Read an ear from an otoscope's photo or clip, offline. Umbo is not a certified medical device."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a file's name may not fit the console's code page
    with quiet_on_closed_pipes():
        try:
            app(prog_name="umbo")
        except UmboError as error:
            _fail(str(error), 2 if isinstance(error, UsageError) else 1)
        except OSError as error:
            _fail(f'"{error.filename}": {error.strerror}.' if error.filename else f"{error.strerror or error}.", 1)


def _fail(message: str, status: int) -> None:
    print(f"Error: {plain(message)}", file=sys.stderr)
    sys.exit(status)
