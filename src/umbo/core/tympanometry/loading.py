"""A tympanogram from what a user gives: an entry, the path of a curve, or a table's columns."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from umbo.core.tympanometry.entry import parse_entry, tidied
from umbo.core.tympanometry.tympanogram import SURVEY, Cutoffs, Tympanogram, TympanogramError
from umbo.errors import UmboError
from umbo.io.tables import Row, Table, TableError, read_table
from umbo.io.tables.header import ALIASES, column_key
from umbo.io.tables.table import unless_blank
from umbo.language import gettext
from umbo.language.typed import in_english
from umbo.vocabulary import Side, side_of

# Headers are matched without their case, spaces and punctuation.
_TEST = "(?:t[iy]mp(?:ano(?:gram+|metry|metric|metrie|metria|grama))?s?|jergers?)"
_UNIT = "(?:in)?(?:ml|cc|cm3|mmhos?|dapa|mmh2o)"
_ENTRY = "(?:types?|results?|findings?|trace|curve|file|path|entry|class|classification|shape|of|226hz|226)*"
_WHOLE = re.compile(f"{_ENTRY}(?:{_TEST}{_ENTRY})+")
# For each form of an entry: the names that only tympanometry uses, and those that may mean something else.
_PARTS = {
    "{}": ("curvetype|tracetype", "type"),
    "ECV {}": ("ecv|(?:200)?vea|veq|vec|pvt|(?:equivalent)?(?:ear)?canalvol(?:ume)?", "vol(?:ume)?"),
    "compliance {}": (
        "(?:peak|static|compensated)+(?:compliance|admittance|ya|ytm)|peakheight|peak(?=ml|cc|cm3|mmho)|ytm",
        "compliance|admittance|compl?|sa|sc|ya",
    ),
    "TPP {}": ("tpp|peak(?=dapa)|(?:tympanometric)?peakpress(?:ure)?|middleearpress(?:ure)?", "press(?:ure)?|mep|pp"),
    "TW {}": ("tympanometricwidth|peakwidth|(?:gradient|grad|gr)(?:width|(?=dapa))", "width|tw|gr"),
    "peak {}": ("tracepeak|curvepeak", "peak"),
    "{} Hz": ("probe(?:tone|frequency)?hz|probe(?:tone|frequency)", "frequency(?:hz)?"),
}
_TONE = "{} Hz"
_NUMBER = re.compile(r"([+-]? ?[\d.,]*\d|np|no peak) ?(ml|cc|cm3|mmhos?|dapa|mm ?h2o|k?hz)?")
_EXPONENT = re.compile(r"[+-]?\d([.,]\d+)?e[+-]\d\d")
_SUMMARY = re.compile("ecv|ve[aqc]|pvt|canal|tpp|mep|peak|static")
_MENTION = re.compile(r"t[iy]mp(?!anic|anum|anos|anopl|anot)|jerger|impedan|immittan|^ecv|ecv$")


_FILE_NAME = re.compile(r"\.(?!(?:dapa|ecv|vol|flat|open|peak)$)[a-z]{3,4}$", re.IGNORECASE)
# The last two only help to find the header.
_KNOWN = {name: ALIASES.get(name, ()) for name in ("path", "side", "age", "tympanogram", "ecv", "tpp")}


@dataclass(frozen=True, slots=True)
class TympanogramColumn:
    name: str
    form: str
    """How its cell is written in an entry."""
    side: Side | None = None
    is_certain: bool = True


@dataclass(frozen=True, slots=True)
class _Found:
    used: tuple[TympanogramColumn, ...]
    doubtful: tuple[str, ...]
    """Headers that mention the test, but may be of another day or another probe tone."""


_found: WeakKeyDictionary[Table, _Found] = WeakKeyDictionary()


def load_tympanogram(given: str | os.PathLike[str], cutoffs: Cutoffs = SURVEY) -> Tympanogram:
    """From an entry, a curve, or a table of one row."""
    loaded = load_one_or_table(given, cutoffs)
    if isinstance(loaded, Tympanogram):
        return loaded
    if len(loaded.rows) > 1:
        raise loaded.error(
            gettext("the table has %(count)s rows of tympanograms. Give one ear's.", count=len(loaded.rows))
        )
    [row] = loaded.rows
    if not (tympanogram := tympanogram_in(row, cutoffs)):
        raise row.error(gettext("the row holds no tympanogram."))
    side = row.given("side")
    return tympanogram.model_copy(update={"stated_side": side_of(side)}) if side else tympanogram


def load_one_or_table(given: str | os.PathLike[str], cutoffs: Cutoffs = SURVEY) -> Tympanogram | Table:
    """A table comes back when each of its rows is a tympanogram, and not a point of a curve.

    Text is a path when it ends like a file's name, so that a stray file named "B" changes nothing.
    """
    if isinstance(given, str) and not _FILE_NAME.search(given):
        return parse_entry(given, cutoffs)
    from umbo.core.tympanometry.curve_file import curve_in, is_one_sweep, read_points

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
    from umbo.core.tympanometry.curve_file import read_curve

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
            raise TympanogramError(
                gettext(
                    'The curve "%(source)s" is %(type)s, but the row says "%(entry)s". Keep one.',
                    source=curve.source,
                    type=curve.name,
                    entry=entry,
                )
            )
        ecv_ml = typed.ecv_ml
    return curve if curve.ecv_ml is not None else curve.model_copy(update={"ecv_ml": ecv_ml})


def _volume_in(entry: str) -> float | None:
    """Of an entry that gives a possible volume and nothing else."""
    found = re.fullmatch(r"ECV (\d(?:[.,]\d+)?) ?(?i:ml|cc|cm3)?", entry)
    return float(found[1].replace(",", ".")) if found else None


def tympanogram_columns(table: Table) -> tuple[TympanogramColumn, ...]:
    return _found_in(table).used


def summary_columns(table: Table) -> list[str]:
    """Those that sum up a whole trace, unlike the pressure or the volume at one of its points."""
    return [c.name for c in tympanogram_columns(table) if c.form == "{}" or _SUMMARY.search(column_key(c.name))]


def cells_in(row: Row) -> list[tuple[str, str]]:
    """The columns that tell of this row's tympanogram, each with its part of the entry."""
    found = _found_in(row.table)
    filled = [(column, text) for column in found.used if (text := row.given(column.name))]
    if sided := next((column for column, _ in filled if column.side), None):
        if not (side := row.given("side")):
            raise TympanogramError(
                gettext('"%(column)s" is of one ear. Add a column "side".', column=row.table.title_of(sided.name))
            )
        filled = [(column, text) for column, text in filled if column.side in (None, side_of(side))]
    if any(column.form != _TONE for column, _ in filled):
        return [(column.name, _written(row, column, text)) for column, text in filled]
    if unread := next((name for name in found.doubtful if _is_entry(row.text(name))), None):
        raise TympanogramError(
            gettext(
                '"%(column)s" seems to hold a tympanogram. Name the column "tympanogram" to use it, or else remove it.',
                column=row.table.title_of(unread),
            )
        )
    return []


def may_hold_tympanograms(header: str, texts: set[str]) -> bool:
    """Of a column that is not used: by its header, or because every cell reads as one."""
    cells = set(filter(unless_blank, texts))
    if _MENTION.search(column_key(header)):
        return bool(cells)
    return bool({cell.casefold() for cell in cells} - {"normal"}) and all(map(_is_entry, cells))


def _found_in(table: Table) -> _Found:
    if table not in _found:
        named = [column for name in table.columns if (column := _column_named(name)) and _fits(column, table)]
        # "Pressure" or "SA" means tympanometry only in the company of another such column.
        used = named if len(named) > 1 else [column for column in named if column.is_certain]
        others = [name for name in table.columns if name not in {column.name for column in used}]
        doubtful = [name for name in others if _MENTION.search(column_key(name)) and not table.has_twice(name)]
        _found[table] = _Found(tuple(used), tuple(doubtful))
    return _found[table]


def _column_named(name: str) -> TympanogramColumn | None:
    has_initial = 1 in map(len, name.split("_"))  # "Timpanograma I" may be the first, and not the left
    key = column_key(name if has_initial else in_english(name, "side", "tympanogram"))
    if form := _form_of(key):
        return TympanogramColumn(name, form[0], None, form[1])
    for side in Side:
        word = f"(?:{side}|{side[0]}t?)(?:ear)?"
        for rest in (re.sub(f"^{word}", "", key), re.sub(f"{word}(?=(?:{_UNIT})?$)", "", key)):
            if form := _form_of(rest):
                return TympanogramColumn(name, form[0], side, form[1])
    return None


def _form_of(key: str) -> tuple[str, bool] | None:
    """The form, and whether the name alone proves it."""
    if _WHOLE.fullmatch(key):
        return "{}", True
    for form, (certain, possible) in _PARTS.items():
        if found := re.fullmatch(f"({_TEST})?(?:({certain})|{possible})({_UNIT})?", key):
            return form, any(found.groups())
    return None


def _fits(column: TympanogramColumn, table: Table) -> bool:
    """A patient's compliance is "good", and a width beside a height is a picture's."""
    if column.is_certain:
        return True
    if table.has_twice(column.name) or (column.name == "width" and "height" in table.columns):
        return False
    cells = {text for row in table.rows if (text := row.given(column.name))}
    return any(map(_is_entry if column.form == "{}" else _is_number, cells))


def _written(row: Row, column: TympanogramColumn, text: str) -> str:
    """A cell as a part of an entry, where "220-" or "(220)" would lose its sign."""
    if column.form == "{}":
        return text
    tidy = tidied(text)
    if _EXPONENT.fullmatch(tidy):
        text = f"{float(tidy.replace(',', '.')):g}"
    elif not (_is_number(text) or in_english(tidy, "tympanogram") in ("large", "normal", "small")):
        raise TympanogramError(
            gettext('%(column)s "%(text)s" is not a number.', column=row.table.title_of(column.name), text=text)
        )
    return text if tidy.endswith("hz") else column.form.format(text)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(tidied(text)) or _EXPONENT.fullmatch(tidied(text)))


def _is_entry(text: str) -> bool:
    try:
        return parse_entry(text).type is not None
    except UmboError:
        return False
