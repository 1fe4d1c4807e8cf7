"""Turn the paths that a user gives into ears."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from umbo.core.batch.spool import Spool
from umbo.core.pipeline.decision import Rule
from umbo.core.pipeline.ear import Ear
from umbo.core.tympanometry.age import age_columns, months_in
from umbo.core.tympanometry.loading import may_hold_tympanograms, tympanogram_columns, tympanogram_in
from umbo.core.tympanometry.tympanogram import SURVEY, Cutoffs
from umbo.errors import UmboError, UsageError
from umbo.io.media import find_media
from umbo.io.media.folders import CLOUD_PLACEHOLDER, holds_media
from umbo.io.tables import Row, Table, TableError, is_table, read_table
from umbo.io.tables.header import ALIASES
from umbo.io.tables.table import unless_blank
from umbo.vocabulary import Side, side_of


def unused_columns(table: Table, tell: Callable[[str], None], *also_used: str) -> dict[str, int]:
    """Their places, by header. The user is told of them."""
    used = ["side", *also_used, *age_columns(table), *(column.name for column in tympanogram_columns(table))]
    if unused := table.other_columns(used):
        names = ", ".join(f'"{title}"' for title in unused)
        tell(f"{table.path.name}: columns that Umbo does not use, and only copies to the results: {names}.")
    return unused


def problem_in(row: Row, error: UmboError) -> str:
    return str(error if isinstance(error, TableError) else row.error(str(error)))


T = TypeVar("T")

_KNOWN_TO_BE_OTHER = ("label", "patient", "site", "split")
_KINDS_NAMED = 12
_ADVICE = {
    ".zip": "Unpack a .zip to read what it holds.",
    CLOUD_PLACEHOLDER: "Download those in the cloud to read them.",
}


def find_ears(
    paths: Sequence[str],
    *,
    one_ear: bool = False,
    side: Side | None = None,
    age_months: float | None = None,
    tympanogram: str | None = None,
    cutoffs: Cutoffs = SURVEY,
    rule: Rule = Rule.SAFE,
    tell: Callable[[str], None] = lambda message: None,
) -> Spool[Ear]:
    """Each file, each file below a folder, and each row of a table, in order. `tell` hears of what is left unused."""
    ears = Spool(replace(ear, rule=rule) for path in paths for ear in _ears_at(path, cutoffs, tell))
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


def _ears_at(given: str, cutoffs: Cutoffs, tell: Callable[[str], None]) -> Iterator[Ear]:
    path = Path(given)
    if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir can raise
        is_empty, skipped = True, Counter[str]()
        for file in find_media(path, skipped):
            is_empty = False
            yield Ear(os.path.join(given, file.relative_to(path)), (file,))  # noqa: PTH118
        if skipped:
            tell(f"{given}: {_skipped_in_words(skipped)}")
        if is_empty:
            yield Ear(given, (), problem="The folder holds no photo or clip.")
    elif is_table(path) and not holds_media(path):
        try:
            table = read_table(path, required=["path"], aliases=ALIASES)
            yield from _ears_in(table, cutoffs, tell)
            if not table.rows:
                yield Ear(given, (), problem="The table has no rows.")
        except TableError as error:
            yield Ear(given, (), problem=str(error))
    else:
        yield Ear(given, (path,))


def _ears_in(table: Table, cutoffs: Cutoffs, tell: Callable[[str], None]) -> Iterator[Ear]:
    unused = unused_columns(table, tell, "path")
    suspects = [
        title
        for title, place in table.other_columns(_KNOWN_TO_BE_OTHER).items()
        if title in unused and may_hold_tympanograms(title, {row.text_at(place) for row in table.rows})
    ]
    for row in table.rows:
        ear = replace(_ear_in(row, cutoffs), extra=row.cells_at(unused))
        if ear.tympanogram is None and (title := next((t for t in suspects if unless_blank(ear.extra[t])), None)):
            notice = f'The column "{title}" was not used. If it holds a tympanogram, name it "tympanogram".'
            ear = replace(ear, notice=notice)
        yield ear


def _ear_in(row: Row, cutoffs: Cutoffs) -> Ear:
    """A faulty row is one ear's error, and the other rows go on."""
    ear, side = Ear(row.text("path"), ()), row.given("side")
    try:
        ear = replace(ear, sources=(row.path("path"),))
        ear = replace(ear, side=side_of(side) if side else None)
        return replace(ear, age_months=months_in(row), tympanogram=tympanogram_in(row, cutoffs))
    except UmboError as error:
        return replace(ear, problem=problem_in(row, error))


def _skipped_in_words(kinds: Counter[str]) -> str:
    named = [f"{count:,} {kind}" for kind, count in kinds.most_common(_KINDS_NAMED)]
    if len(kinds) > _KINDS_NAMED:
        named.append(f"{sum(count for _, count in kinds.most_common()[_KINDS_NAMED:]):,} of other kinds")
    advice = [sentence for kind, sentence in _ADVICE.items() if kind in kinds]
    return " ".join(
        [f"skipped {kinds.total():,} {'file' if kinds.total() == 1 else 'files'}: {', '.join(named)}.", *advice]
    )


def _joined(name: str, ears: list[Ear]) -> Ear:
    return Ear(
        name,
        tuple(source for ear in ears for source in ear.sources),
        _shared([ear.side for ear in ears], "a left and a right one"),
        problem=next((f"{ear.name}: {ear.problem}" for ear in ears if ear.problem), None),
        age_months=_shared([ear.age_months for ear in ears], "different ages"),
        tympanogram=_shared([ear.tympanogram for ear in ears], "different tympanograms"),
        notice=next((ear.notice for ear in ears if ear.notice), None),
        extra={
            title: "; ".join(dict.fromkeys(text for ear in ears if (text := ear.extra.get(title))))
            for title in dict.fromkeys(title for ear in ears for title in ear.extra)
        },
    )


def _shared(values: list[T | None], clash: str) -> T | None:
    given = {value for value in values if value is not None}
    if len(given) > 1:
        raise UsageError(f"--one-ear joins the files of one ear, but the table has {clash}.")
    return next(iter(given), None)
