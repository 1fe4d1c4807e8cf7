"""Which columns of a table hold a tympanogram, and the entry that they make together."""

import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from umbo.errors import UmboError
from umbo.tables import Row, Table
from umbo.tables.blanks import unless_blank
from umbo.tables.header import column_key
from umbo.tympanometry.entry import parse_entry
from umbo.tympanometry.notation import tidied
from umbo.tympanometry.tympanogram import TympanogramError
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


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    form: str
    """How its cell is written in an entry."""
    side: Side | None = None
    is_certain: bool = True


@dataclass(frozen=True, slots=True)
class _Found:
    used: tuple[Column, ...]
    doubtful: tuple[str, ...]
    """Headers that mention the test, but may be of another day or another probe tone."""


_found: WeakKeyDictionary[Table, _Found] = WeakKeyDictionary()


def tympanogram_columns(table: Table) -> tuple[Column, ...]:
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
            raise TympanogramError(f'"{row.table.title_of(sided.name)}" is of one ear. Add a column "side".')
        filled = [(column, text) for column, text in filled if column.side in (None, side_of(side))]
    if any(column.form != _TONE for column, _ in filled):
        return [(column.name, _written(row, column, text)) for column, text in filled]
    if unread := next((name for name in found.doubtful if _is_entry(row.text(name))), None):
        raise TympanogramError(
            f'"{row.table.title_of(unread)}" seems to hold a tympanogram. '
            'Name the column "tympanogram" to use it, or else remove it.'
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


def _column_named(name: str) -> Column | None:
    key = column_key(name)
    if form := _form_of(key):
        return Column(name, form[0], None, form[1])
    for side in Side:
        word = f"(?:{side}|{side[0]}t?)(?:ear)?"
        for rest in (re.sub(f"^{word}", "", key), re.sub(f"{word}(?=(?:{_UNIT})?$)", "", key)):
            if form := _form_of(rest):
                return Column(name, form[0], side, form[1])
    return None


def _form_of(key: str) -> tuple[str, bool] | None:
    """The form, and whether the name alone proves it."""
    if _WHOLE.fullmatch(key):
        return "{}", True
    for form, (certain, possible) in _PARTS.items():
        if found := re.fullmatch(f"({_TEST})?(?:({certain})|{possible})({_UNIT})?", key):
            return form, any(found.groups())
    return None


def _fits(column: Column, table: Table) -> bool:
    """A patient's compliance is "good", and a width beside a height is a picture's."""
    if column.is_certain:
        return True
    if table.has_twice(column.name) or (column.name == "width" and "height" in table.columns):
        return False
    cells = {text for row in table.rows if (text := row.given(column.name))}
    return any(map(_is_entry if column.form == "{}" else _is_number, cells))


def _written(row: Row, column: Column, text: str) -> str:
    """A cell as a part of an entry, where "220-" or "(220)" would lose its sign."""
    if column.form == "{}":
        return text
    tidy = tidied(text)
    if _EXPONENT.fullmatch(tidy):
        text = f"{float(tidy.replace(',', '.')):g}"
    elif not (_is_number(text) or tidy in ("large", "normal", "small")):
        raise TympanogramError(f'{row.table.title_of(column.name)} "{text}" is not a number.')
    return text if tidy.endswith("hz") else column.form.format(text)


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(tidied(text)) or _EXPONENT.fullmatch(tidied(text)))


def _is_entry(text: str) -> bool:
    try:
        return parse_entry(text).type is not None
    except UmboError:
        return False
