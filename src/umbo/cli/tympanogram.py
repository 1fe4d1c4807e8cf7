"""`umbo tympanogram`"""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umbo.cli.options import Age, CutoffsName, Json, months_from
from umbo.cli.terminal import console, plain, progress, tell
from umbo.errors import UmboError, UsageError
from umbo.vocabulary import title_of

if TYPE_CHECKING:
    from umbo.batch.tympanograms import Typed


_MOST_IN_FULL = 4


def tympanogram(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="TEXT|FILE...",
            help='Entries in quotes, such as "B, ECV 0.6", or tables.',
        ),
    ],
    as_json: Json = False,
    age: Age = None,
    cutoffs: CutoffsName = "survey",
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", file_okay=False, help="Save a plot of each curve here.")
    ] = None,
) -> None:
    """Type tympanograms from entries or raw curves, and say what they suggest."""
    from umbo.batch.tympanograms import type_all
    from umbo.tympanometry.cutoffs import cutoffs_named

    if option := next((given for given in inputs if re.fullmatch(r"--?[a-z][\w=-]*", given)), None):
        raise UsageError(f"No such option: {option}. Try 'umbo tympanogram --help'.")
    school = cutoffs_named(cutoffs)
    any_error = any_curve = False
    with progress("Typing", len(inputs)) as advance:
        for of_input in type_all(inputs, months_from(age), school, out, tell):
            for typed in of_input:
                any_error |= typed.error
                any_curve |= typed.has_curve
                if as_json:
                    print(typed.to_json())
                else:
                    (_in_full if max(len(inputs), len(of_input)) <= _MOST_IN_FULL else _in_a_line)(typed)
            advance(1)
    if not as_json:
        console().print(f"By the {school}.", style="dim", soft_wrap=True)
        if any_curve:
            tell(f"Plots: {out}" if out else "Add --out DIR for a plot of each curve.")
    if any_error:
        _hint_at_quotes(inputs)
        raise typer.Exit(1)


def _hint_at_quotes(words: list[str]) -> None:
    """Without quotes, the shell hands over each word of an entry as an input of its own."""
    from umbo.tympanometry.entry import parse_entry

    with suppress(UmboError):
        tell(f'If this is one entry, put it in quotes: "{parse_entry(" ".join(words)).source}"')


def _name(typed: "Typed") -> str:
    row, side = f"Row {typed.row} " if typed.row else "", f"({typed.side} ear) " if typed.side else ""
    return f"{row}{side}{typed.meaning.source}".strip()


def _in_full(typed: "Typed") -> None:
    out, meaning = console(), typed.meaning
    out.print(plain(_name(typed)), soft_wrap=True)
    out.print("Error" if typed.error else meaning.summary, style="bold red" if typed.error else "bold cyan")
    out.print(plain(meaning.reason))
    if meaning.suggests:
        out.print(f"Suggests: {'; '.join(map(title_of, meaning.suggests))}.")
    out.print()


def _in_a_line(typed: "Typed") -> None:
    meaning = typed.meaning
    said = meaning.summary if meaning.suggests else f"{'Error' if typed.error else meaning.summary}. {meaning.reason}"
    console().print(plain(f"{_name(typed)}: {said}").replace("\n", " "), soft_wrap=True)
