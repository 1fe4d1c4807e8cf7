"""The rows of an Excel workbook's sheets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet.cell_range import CellRange

from umbo.io.files import open_member, open_zip
from umbo.io.tables.header import Header, Record, WantedColumns
from umbo.io.tables.table import MAX_LINES, MAX_TABLE_BYTES, MAX_UNPACKED_BYTES, TableError, table_error
from umbo.language import gettext

_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([$:\w]+)""")


def read_workbook(path: Path, data: bytes, wanted: WantedColumns) -> dict[str, tuple[Header, list[Record]]]:
    """Each sheet's header and the records below it, by the sheet's name. The one that was left open comes first."""
    return {
        name: (header, [record for record in records if record[0] > header.number])
        for name, records in _sheets(path, data).items()
        if (header := wanted.find_header(records))
    }


def _sheets(path: Path, data: bytes) -> dict[str, list[Record]]:
    try:
        with open_zip(BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise table_error(
                    path,
                    gettext(
                        "the table is too large: the limit is %(most)g MB for a workbook, unpacked. Split it.",
                        most=MAX_UNPACKED_BYTES / 1000000.0,
                    ),
                )
        # Unless read-only, each cell that a merge, a link or a format spans is an object: there can be billions.
        reader = ExcelReader(BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.read()
        parts = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        visible = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        spend = _allowance(path)
        return {
            sheet.title: _records(
                _filled_cells(path, sheet, spend), _merges(reader.archive.read(parts[sheet.title])), spend
            )
            for sheet in sorted(visible, key=lambda sheet: sheet is not reader.wb.active)
        }
    except TableError:
        raise
    except Exception as error:  # openpyxl raises the same kinds for a damaged workbook as for its own faults
        if isinstance(error, SyntaxError) or not _is_whole_workbook(data):  # the first is for broken XML
            raise table_error(
                path, gettext("the workbook is damaged, or is not .xlsx. Save it as .xlsx or CSV.")
            ) from error
        raise table_error(
            path,
            gettext(
                "Umbo failed on this workbook, through a fault of its own or of openpyxl: %(error)s. Save it as CSV.",
                error=repr(error),
            ),
        ) from error


def _is_whole_workbook(data: bytes) -> bool:
    """By the zip's own checksums."""
    try:
        with open_zip(BytesIO(data)) as archive:
            for name in {"[Content_Types].xml", "xl/workbook.xml", *archive.namelist()}:
                with open_member(archive, name) as member:
                    member.read(MAX_UNPACKED_BYTES)
    except BadZipFile:
        return False
    return True


def _allowance(path: Path) -> Callable[[int], None]:
    """A small workbook can stand for a vast table, so it is held to the size that it would have as CSV."""
    left = MAX_TABLE_BYTES

    def spend(characters: int) -> None:
        nonlocal left
        if (left := left - characters) < 0:
            raise table_error(
                path,
                gettext(
                    "the table is too large: the limit is %(most)g MB as CSV, over all visible sheets. Split it.",
                    most=MAX_TABLE_BYTES / 1000000.0,
                ),
            )

    return spend


def _filled_cells(path: Path, sheet: Any, spend: Callable[[int], None]) -> dict[int, dict[int, str]]:
    """By row and column."""
    sheet.reset_dimensions()  # a sheet may state any size
    rows = {}
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_LINES:
            raise table_error(
                path, gettext("the table is too large: the limit is %(most)s lines. Split it.", most=f"{MAX_LINES:,}")
            )
        cells = {at: text for at, value in enumerate(values, 1) if value is not None and (text := _as_text(value))}
        spend(len(values) + sum(map(len, cells.values())))
        if cells:
            rows[number] = cells
    return rows


def _merges(sheet_xml: bytes) -> Iterator[CellRange]:
    """openpyxl leaves them out of a read-only sheet."""
    return (CellRange(found[1].decode()) for found in _MERGE.finditer(sheet_xml))


def _records(
    rows: dict[int, dict[int, str]], merges: Iterable[CellRange], spend: Callable[[int], None]
) -> list[Record]:
    numbers = sorted(rows)
    # A cell merged downwards, such as one patient beside two ears, belongs to each of its rows.
    for merged in merges:
        text = rows.get(merged.min_row, {}).get(merged.min_col, "")
        for number in numbers[bisect_left(numbers, merged.min_row) : bisect_right(numbers, merged.max_row)]:
            spend(merged.min_col + len(text) + len(rows[number]))
            hidden = range(merged.min_col, merged.max_col + 1)  # LibreOffice keeps what a merge covers
            rows[number] = {at: cell for at, cell in rows[number].items() if at not in hidden} | {merged.min_col: text}
    return [
        (number, [cells.get(column, "") for column in range(1, max(cells) + 1)])
        for number in numbers
        if any((cells := rows[number]).values())
    ]


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's own precision; a whole number has no ".0"
    if isinstance(value, datetime):
        return (value.date() if value.time() == time.min else value).isoformat()
    return str(value).strip()
