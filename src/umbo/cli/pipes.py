"""What happens when the reader of a pipe leaves, as in `umbo analyze ears/ | head`."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

CLOSED_PIPE = 141  # what a shell reports for any other command that its pipe has ended

_CLOSED = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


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
