"""Turn the paths that a user gives into ears."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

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
from umbo.language import N_, gettext, ngettext
from umbo.vocabulary import Side, side_of

T = TypeVar("T")

_KNOWN_TO_BE_OTHER = ("label", "patient", "site", "split")
_KINDS_NAMED = 12
_ADVICE = {
    ".zip": N_("Unpack a .zip to read what it holds."),
    CLOUD_PLACEHOLDER: N_("Download those in the cloud to read them."),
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
) -> list[Ear]:
    """Each file, each file below a folder, and each row of a table, in order. `tell` hears of what is left unused."""
    ears = [replace(ear, rule=rule) for path in paths for ear in _ears_at(path, cutoffs, tell)]
    if one_ear and len(ears) > 1:
        ears = [replace(_joined(paths[0], ears), rule=rule)]
    for option, value in {"side": side, "age": age_months, "tympanogram": tympanogram}.items():
        if value is not None and len(ears) > 1:
            raise UsageError(
                gettext(
                    "--%(option)s describes one ear, but there are %(count)s. "
                    "Add --one-ear if they are all the same ear, or give a table with the columns path and "
                    "%(option)s.",
                    option=option,
                    count=len(ears),
                )
            )
    if len(ears) == 1:
        ears = [_described(ears[0], side, age_months, tympanogram, cutoffs)]
    return ears


def unused_columns(table: Table, tell: Callable[[str], None], *also_used: str) -> dict[str, int]:
    """Their places, by header. The user is told of them."""
    used = ["side", *also_used, *age_columns(table), *(column.name for column in tympanogram_columns(table))]
    if unused := table.other_columns(used):
        names = ", ".join(f'"{title}"' for title in unused)
        tell(
            gettext(
                "%(table)s: columns that Umbo does not use, and only copies to the results: %(names)s.",
                table=table.path.name,
                names=names,
            )
        )
    return unused


def problem_in(row: Row, error: UmboError) -> str:
    return str(error if isinstance(error, TableError) else row.error(str(error)))


def _described(ear: Ear, side: Side | None, age_months: float | None, tympanogram: str | None, cutoffs: Cutoffs) -> Ear:
    if side is not None:
        if ear.side not in (None, side):
            raise UsageError(
                gettext("--side says %(side)s, but the table says %(stated)s.", side=side, stated=ear.side)
            )
        ear = replace(ear, side=side)
    if age_months is not None:
        if ear.age_months not in (None, age_months):
            raise UsageError(gettext("--age and the table give different ages. Keep one."))
        ear = replace(ear, age_months=age_months)
    if tympanogram is None:
        return ear
    if ear.tympanogram and ear.tympanogram.source != tympanogram:
        raise UsageError(gettext("--tympanogram and the table give different tympanograms. Keep one."))
    return ear.with_tympanogram(tympanogram, cutoffs)


def _ears_at(given: str, cutoffs: Cutoffs, tell: Callable[[str], None]) -> Iterator[Ear]:
    path = Path(given)
    if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir can raise
        is_empty, skipped = True, Counter[str]()
        for file in find_media(path, skipped):
            is_empty = False
            yield Ear(os.path.join(given, file.relative_to(path)), (file,))  # noqa: PTH118
        if skipped:
            tell(_skipped_in_words(given, skipped))
        if is_empty:
            yield Ear(given, (), problem=gettext("The folder holds no photo or clip."))
    elif is_table(path) and not holds_media(path):
        try:
            table = read_table(path, required=["path"], aliases=ALIASES)
            yield from _ears_in(table, cutoffs, tell)
            if not table.rows:
                yield Ear(given, (), problem=gettext("The table has no rows."))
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
            notice = gettext(
                'The column "%(title)s" was not used. If it holds a tympanogram, name it "tympanogram".', title=title
            )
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


def _skipped_in_words(folder: str, kinds: Counter[str]) -> str:
    counts = [(gettext(kind), count) for kind, count in kinds.most_common()]
    if others := sum(count for _, count in counts[_KINDS_NAMED:]):
        counts[_KINDS_NAMED:] = [(gettext("of other kinds"), others)]
    skipped = ngettext(
        "%(folder)s: skipped %(num)s file: %(kinds)s.",
        "%(folder)s: skipped %(num)s files: %(kinds)s.",
        kinds.total(),
        folder=folder,
        kinds=", ".join(f"{count:,} {kind}" for kind, count in counts),
    )
    return " ".join([skipped, *(gettext(advice) for kind, advice in _ADVICE.items() if kind in kinds)])


def _joined(name: str, ears: list[Ear]) -> Ear:
    return Ear(
        name,
        tuple(source for ear in ears for source in ear.sources),
        _shared(
            [ear.side for ear in ears],
            gettext("--one-ear joins the files of one ear, but the table has a left and a right one."),
        ),
        problem=next((f"{ear.name}: {ear.problem}" for ear in ears if ear.problem), None),
        age_months=_shared(
            [ear.age_months for ear in ears],
            gettext("--one-ear joins the files of one ear, but the table has different ages."),
        ),
        tympanogram=_shared(
            [ear.tympanogram for ear in ears],
            gettext("--one-ear joins the files of one ear, but the table has different tympanograms."),
        ),
        notice=next((ear.notice for ear in ears if ear.notice), None),
        extra={
            title: "; ".join(dict.fromkeys(text for ear in ears if (text := ear.extra.get(title))))
            for title in dict.fromkeys(title for ear in ears for title in ear.extra)
        },
    )


def _shared(values: list[T | None], if_different: str) -> T | None:
    given = {value for value in values if value is not None}
    if len(given) > 1:
        raise UsageError(if_different)
    return next(iter(given), None)
