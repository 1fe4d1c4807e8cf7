"""A tympanogram from what a user gives: an entry, the path of a table, or a table's row."""

import os
import re
from contextlib import suppress
from pathlib import Path

from umbo.tables import Row, Table, TableError, read_table
from umbo.tables.columns import ALIASES
from umbo.tympanometry.columns import cells_in, summary_columns
from umbo.tympanometry.cutoffs import SURVEY, Cutoffs
from umbo.tympanometry.entry import parse_entry
from umbo.tympanometry.tympanogram import Tympanogram, TympanogramError
from umbo.vocabulary import side_of

_FILE_NAME = re.compile(r"\.(?!(?:dapa|ecv|vol|flat|open|peak)$)[a-z]{3,4}$", re.IGNORECASE)
# The last two only help to find the header.
_KNOWN = {name: ALIASES.get(name, ()) for name in ("path", "side", "age", "tympanogram", "ecv", "tpp")}


def load_tympanogram(given: str | os.PathLike[str], cutoffs: Cutoffs = SURVEY) -> Tympanogram:
    """From an entry, a curve, or a table of one row."""
    loaded = load_one_or_table(given, cutoffs)
    if isinstance(loaded, Tympanogram):
        return loaded
    if len(loaded.rows) > 1:
        raise loaded.error(f"the table has {len(loaded.rows)} rows of tympanograms. Give one ear's.")
    [row] = loaded.rows
    if not (tympanogram := tympanogram_in(row, cutoffs)):
        raise row.error("the row holds no tympanogram.")
    side = row.given("side")
    return tympanogram.model_copy(update={"stated_side": side_of(side)}) if side else tympanogram


def load_one_or_table(given: str | os.PathLike[str], cutoffs: Cutoffs = SURVEY) -> Tympanogram | Table:
    """A table comes back when each of its rows is a tympanogram, and not a point of a curve.

    Text is a path when it ends like a file's name, so that a stray file named "B" changes nothing.
    """
    if isinstance(given, str) and not _FILE_NAME.search(given):
        return parse_entry(given, cutoffs)
    from umbo.tympanometry.curve_file import curve_in, is_one_sweep, read_points

    try:
        points = read_points(Path(given))
    except TableError:
        table = read_table(given, required=[], aliases=_KNOWN)
        if table.rows and summary_columns(table):
            return table
        raise
    if is_one_sweep(points):
        return curve_in(points, os.fspath(given), cutoffs)
    return read_table(given, required=[], aliases=_KNOWN)


def tympanogram_in(row: Row, cutoffs: Cutoffs = SURVEY) -> Tympanogram | None:
    """From all the columns that tell of it. A curve's path is relative to the table."""
    cells = cells_in(row)
    file = next((cell for cell in cells if _FILE_NAME.search(cell[1])), None)
    parts = list(dict.fromkeys(cell[1] for cell in cells if cell != file))
    if file is None:
        return _from_parts(parts, cutoffs) if parts else None
    from umbo.tympanometry.curve_file import read_curve

    try:
        curve = read_curve(row.path(file[0]), file[1], cutoffs)
    except TableError as error:  # of the curve's file, so the caller has yet to name its own row
        raise TympanogramError(str(error)) from None
    return _with_entry(curve, ", ".join(parts)) if parts else curve


def _from_parts(parts: list[str], cutoffs: Cutoffs) -> Tympanogram:
    """A column may repeat the volume of an entry such as "flat 0.6 ml", which must not turn that into a compliance."""
    if volume := next((part for part in parts if _volume_in(part) is not None), None):
        with suppress(TympanogramError):
            without = parse_entry(", ".join(part for part in parts if part != volume), cutoffs)
            if without.ecv_ml == _volume_in(volume):
                return without
    return parse_entry(", ".join(parts), cutoffs)


def _with_entry(curve: Tympanogram, entry: str) -> Tympanogram:
    """The curve's own numbers stand. The row may add the volume that a device has subtracted, and must not disagree."""
    if (ecv_ml := _volume_in(entry)) is None:
        typed = parse_entry(entry, curve.cutoffs)
        if (typed.type or "?")[0] != (curve.type or "?")[0]:  # A, As and Ad are one shape
            raise TympanogramError(f'The curve "{curve.source}" is {curve.name}, but the row says "{entry}". Keep one.')
        ecv_ml = typed.ecv_ml
    return curve if curve.ecv_ml is not None else curve.model_copy(update={"ecv_ml": ecv_ml})


def _volume_in(entry: str) -> float | None:
    """Of an entry that gives a possible volume and nothing else."""
    found = re.fullmatch(r"ECV (\d(?:[.,]\d+)?) ?(?i:ml|cc|cm3)?", entry)
    return float(found[1].replace(",", ".")) if found else None
