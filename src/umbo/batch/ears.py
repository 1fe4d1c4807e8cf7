"""Turn the paths that a user gives into ears."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from umbo.batch.spool import Spool
from umbo.errors import UmboError, UsageError
from umbo.media import find_media
from umbo.media.folders import holds_media
from umbo.reading.ear import Ear
from umbo.reading.reading import Rule
from umbo.tables import Row, TableError, is_table, read_table
from umbo.tables.columns import ALIASES
from umbo.tympanometry.age import months_in
from umbo.tympanometry.cutoffs import SURVEY, Cutoffs
from umbo.tympanometry.loading import tympanogram_in
from umbo.vocabulary import Side, side_of

T = TypeVar("T")


def find_ears(
    paths: Sequence[str],
    *,
    one_ear: bool = False,
    side: Side | None = None,
    age_months: float | None = None,
    tympanogram: str | None = None,
    cutoffs: Cutoffs = SURVEY,
    rule: Rule = Rule.SAFE,
) -> Spool[Ear]:
    """Each file, each file below a folder, and each row of a table, in order."""
    ears = Spool(replace(ear, rule=rule) for path in paths for ear in _ears_at(path, cutoffs))
    if one_ear and len(ears) > 1:
        ears = Spool([replace(_joined(paths[0], list(ears)), rule=rule)])
    for option, value in {"side": side, "age": age_months, "tympanogram": tympanogram}.items():
        if value is not None and len(ears) > 1:
            raise UsageError(
                f"--{option} describes one ear, but there are {len(ears)}. "
                f"Add --one-ear if they are all the same ear, or give a table with the columns path and {option}."
            )
    if len(ears) == 1:
        ears = Spool(_described(ear, side, age_months, tympanogram, cutoffs) for ear in ears)
    return ears


def _described(ear: Ear, side: Side | None, age_months: float | None, tympanogram: str | None, cutoffs: Cutoffs) -> Ear:
    if side is not None:
        if ear.side not in (None, side):
            raise UsageError(f"--side says {side}, but the table says {ear.side}.")
        ear = replace(ear, side=side)
    if age_months is not None:
        if ear.age_months not in (None, age_months):
            raise UsageError("--age and the table give different ages. Keep one.")
        ear = replace(ear, age_months=age_months)
    if tympanogram is None:
        return ear
    if ear.tympanogram and ear.tympanogram.source != tympanogram:
        raise UsageError("--tympanogram and the table give different tympanograms. Keep one.")
    return ear.with_tympanogram(tympanogram, cutoffs)


def _ears_at(given: str, cutoffs: Cutoffs) -> Iterator[Ear]:
    path = Path(given)
    if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir can raise
        is_empty = True
        for file in find_media(path):
            is_empty = False
            yield Ear(os.path.join(given, file.relative_to(path)), (file,))  # noqa: PTH118
        if is_empty:
            yield Ear(given, (), problem="The folder holds no photo or clip.")
    elif is_table(path) and not holds_media(path):
        try:
            table = read_table(path, required=["path"], aliases=ALIASES)
            yield from (_ear_in(row, cutoffs) for row in table.rows)
            if not table.rows:
                yield Ear(given, (), problem="The table has no rows.")
        except TableError as error:
            yield Ear(given, (), problem=str(error))
    else:
        yield Ear(given, (path,))


def _ear_in(row: Row, cutoffs: Cutoffs) -> Ear:
    """A faulty row is one ear's error, and the other rows go on."""
    ear, side = Ear(row.text("path"), ()), row.given("side")
    try:
        ear = replace(ear, sources=(row.path("path"),))
        ear = replace(ear, side=side_of(side) if side else None)
        return replace(ear, age_months=months_in(row), tympanogram=tympanogram_in(row, cutoffs))
    except UmboError as error:
        return replace(ear, problem=str(error if isinstance(error, TableError) else row.error(str(error))))


def _joined(name: str, ears: list[Ear]) -> Ear:
    return Ear(
        name,
        tuple(source for ear in ears for source in ear.sources),
        _shared([ear.side for ear in ears], "a left and a right one"),
        problem=next((f"{ear.name}: {ear.problem}" for ear in ears if ear.problem), None),
        age_months=_shared([ear.age_months for ear in ears], "different ages"),
        tympanogram=_shared([ear.tympanogram for ear in ears], "different tympanograms"),
    )


def _shared(values: list[T | None], clash: str) -> T | None:
    given = {value for value in values if value is not None}
    if len(given) > 1:
        raise UsageError(f"--one-ear joins the files of one ear, but the table has {clash}.")
    return next(iter(given), None)
