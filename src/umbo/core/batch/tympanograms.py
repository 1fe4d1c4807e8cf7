"""Type many tympanograms, and save their plots."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from umbo.core.batch.layout import picture_name
from umbo.core.batch.rows import problem_in, unused_columns
from umbo.core.pipeline.stated_side import curve_refusal
from umbo.core.tympanometry.age import months_in
from umbo.core.tympanometry.loading import load_one_or_table, tympanogram_in
from umbo.core.tympanometry.meaning import Meaning, interpret
from umbo.core.tympanometry.tympanogram import Cutoffs, Tympanogram
from umbo.errors import UmboError
from umbo.io.files import private_file, private_folder
from umbo.io.tables import Row
from umbo.language import N_, gettext
from umbo.vocabulary import Side, side_of

_EMPTY = N_("The row holds no tympanogram.")


@dataclass(frozen=True, slots=True)
class Typed:
    meaning: Meaning
    error: bool = False
    """The input could not be opened or understood. A trace that is only untypeable is no error."""
    has_curve: bool = False
    plot: str | None = None
    row: int | None = None
    side: Side | None = None
    extra: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> str:
        own = {"error": self.error, "plot": self.plot, "row": self.row, "side": self.side, "extra": self.extra}
        return json.dumps(self.meaning.model_dump() | own, allow_nan=False)


def type_all(
    inputs: Iterable[str], age_months: float | None, cutoffs: Cutoffs, out: Path | None, tell: Callable[[str], None]
) -> Iterator[list[Typed]]:
    """For each input its tympanogram, or those of its rows."""
    for given in inputs:
        try:
            loaded = load_one_or_table(given, cutoffs)
        except UmboError as error:
            yield [Typed(Meaning(source=given, reason=str(error), cutoffs=cutoffs), error=True)]
            continue
        if isinstance(loaded, Tympanogram):
            yield [_typed(loaded, age_months, out)]
        else:
            unused = unused_columns(loaded, tell)
            yield [
                replace(_of_row(row, age_months, cutoffs, out), row=row.number, extra=row.cells_at(unused))
                for row in loaded.rows
            ]


def _of_row(row: Row, age_months: float | None, cutoffs: Cutoffs, out: Path | None) -> Typed:
    try:
        months, side = months_in(row), side_of(text) if (text := row.given("side")) else None
        if None not in (months, age_months) and months != age_months:
            raise UmboError(gettext("--age and the table give different ages. Keep one."))
        tympanogram = tympanogram_in(row, cutoffs) or Tympanogram(source="", cutoffs=cutoffs, remark=gettext(_EMPTY))
        if refusal := curve_refusal(f'"{tympanogram.source}"', tympanogram, side):
            raise UmboError(refusal)
    except UmboError as error:
        return Typed(Meaning(source=str(row.table.path), reason=problem_in(row, error), cutoffs=cutoffs), error=True)
    return replace(_typed(tympanogram, age_months if months is None else months, out), side=side)


def _typed(tympanogram: Tympanogram, age_months: float | None, out: Path | None) -> Typed:
    plot = _saved_plot(tympanogram, age_months, out) if out and tympanogram.curve else None
    has_curve = tympanogram.curve is not None
    return Typed(interpret(tympanogram, age_months), has_curve=has_curve, plot=plot, side=tympanogram.stated_side)


def _saved_plot(tympanogram: Tympanogram, age_months: float | None, folder: Path) -> str:
    from umbo.core.tympanometry.plot import plot_png  # Matplotlib is slow to import

    png = plot_png(tympanogram, age_months)
    private_folder(folder)
    path = folder / picture_name(png, tympanogram.source, "png")
    private_file(path).write_bytes(png)
    return str(path)
