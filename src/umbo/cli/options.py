"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from umbo.errors import UmboError, UsageError

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines instead of text.")]
ModelPath = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A model file to use instead of the bundled one."),
]
OutFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", file_okay=False, help="Write the results to this folder."),
]
OutModel = Annotated[Path, typer.Option("--out", metavar="FILE", dir_okay=False, help="The model file to write.")]
DataFolder = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", file_okay=False, help="The data folder, if not the usual one.")
]
Age = Annotated[str | None, typer.Option("--age", metavar="AGE", help="The patient's age with its unit: 18m, 4y.")]
CutoffsName = Annotated[
    str, typer.Option("--cutoffs", metavar="survey|textbook", help="Whose limits separate the tympanogram types.")
]


def months_from(age: str | None) -> float | None:
    from umbo.tympanometry.age import months_of

    try:
        return None if age is None else months_of(age)
    except UmboError as error:
        raise UsageError(f"--age: {error}") from None
