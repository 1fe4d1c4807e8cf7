"""The `umbo` command. Each command imports what it needs when it runs, so that help is instant."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Annotated, Any, TextIO, cast

import typer

from umbo import __version__
from umbo.cli.clinic import backup, export, restore, serve
from umbo.cli.ears import analyze, demo, tympanogram
from umbo.cli.exchange import address, receive, send
from umbo.cli.people import password
from umbo.cli.protocol import protocol
from umbo.cli.research import adapt, audit, evaluate, study
from umbo.cli.terminal import tell
from umbo.cli.train import train
from umbo.errors import UmboError, UsageError
from umbo.language import gettext

CLOSED_PIPE = 141  # what a shell reports for any other command that its pipe has ended

_CLOSED = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (demo, analyze, tympanogram, protocol, serve, audit, evaluate, train, adapt, export, backup, restore):
    # A tympanogram may start with a negative pressure, which is no option.
    app.command(context_settings={"ignore_unknown_options": command is tympanogram})(command)
for further in (address, send, receive, password):
    app.command()(further)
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
    tell(gettext("Error: %(cause)s", cause=message))
    sys.exit(status)


@contextmanager
def quiet_on_closed_pipes() -> Iterator[None]:
    """Results that nobody reads end the command. Messages that nobody reads do not."""
    results, messages = _Pipe(sys.stdout, ends_the_command=True), _Pipe(sys.stderr, ends_the_command=False)
    with redirect_stdout(cast(TextIO, results)), redirect_stderr(cast(TextIO, messages)):
        try:
            yield
        finally:
            results.flush()


class _Pipe:
    """Sees the error before Typer and Rich do, which would both exit with 1, the status for a faulty file."""

    def __init__(self, stream: TextIO, *, ends_the_command: bool) -> None:
        self._stream, self._ends_the_command = stream, ends_the_command

    def write(self, text: str) -> int:
        with self._guarded():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guarded():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _CLOSED:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())  # Python flushes once more as it exits
            if self._ends_the_command:
                sys.exit(CLOSED_PIPE)
