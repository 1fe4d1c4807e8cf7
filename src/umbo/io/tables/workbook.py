"""The rows of the right sheet of an Excel workbook."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.worksheet._reader import WorkSheetParser

from umbo.io.files import open_member, open_zip
from umbo.io.tables import limits
from umbo.io.tables.header import Header, Record, WantedColumns
from umbo.io.tables.table import TableError, table_error


def read_workbook(path: Path, data: bytes, wanted: WantedColumns) -> tuple[Header | None, list[Record]]:
    """The header and the records below it. Of sheets with the required columns, the one left open wins."""
    readings = [(header, sheet) for sheet in _sheets(path, data) if (header := wanted.find_header(sheet))]
    if not readings:
        return None, []
    header, records = max(readings, key=lambda reading: reading[0].fit[:2])
    return header, [record for record in records if record[0] > header.number]


def _sheets(path: Path, data: bytes) -> list[list[Record]]:
    try:
        with open_zip(BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
                raise limits.too_large(path, f"{limits.MAX_UNPACKED_BYTES / 1e6:g} MB for a workbook, unpacked")
        book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        spend = _allowance(path)
        return [_records(sheet, spend) for sheet in sorted(visible, key=lambda sheet: sheet is not book.active)]
    except TableError:
        raise
    except Exception as error:  # openpyxl raises the same kinds for a damaged workbook as for its own faults
        if isinstance(error, SyntaxError) or not _is_whole_workbook(data):  # the first is for broken XML
            raise table_error(path, "the workbook is damaged, or is not .xlsx. Save it as .xlsx or CSV.") from error
        fault = f"Umbo failed on this workbook, through a fault of its own or of openpyxl: {error!r}"
        raise table_error(path, f"{fault}. Save it as CSV.") from error


def _is_whole_workbook(data: bytes) -> bool:
    """By the zip's own checksums."""
    try:
        with open_zip(BytesIO(data)) as archive:
            for name in {"[Content_Types].xml", "xl/workbook.xml", *archive.namelist()}:
                with open_member(archive, name) as member:
                    member.read(limits.MAX_UNPACKED_BYTES)
    except BadZipFile:
        return False
    return True


def _allowance(path: Path) -> Callable[[int], None]:
    """A small workbook can stand for a vast table, so it is held to the size that it would have as CSV."""
    left = limits.MAX_TABLE_BYTES

    def spend(characters: int) -> None:
        nonlocal left
        if (left := left - characters) < 0:
            raise limits.too_large(path, f"{limits.MAX_TABLE_BYTES / 1e6:g} MB as CSV, over all visible sheets")

    return spend


def _records(sheet: Any, spend: Callable[[int], None]) -> list[Record]:
    rows, merges = _filled_cells(sheet)
    spend(sum(max(cells) + sum(map(len, cells.values())) for cells in rows.values()))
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


def _filled_cells(sheet: Any) -> tuple[dict[int, dict[int, str]], Sequence[Any]]:
    """By row and column, and the merged ranges.

    openpyxl's public ways make an object for each cell that a merge, a link or a format spans, which can be billions.
    """
    book, rows = sheet.parent, defaultdict[int, dict[int, str]](dict)
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for _, cells in parser.parse():
            for cell in cells:
                if text := _as_text(cell["value"]):
                    rows[cell["row"]][cell["column"]] = text
    return rows, parser.merged_cells.mergeCell if parser.merged_cells else ()


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's own precision; a whole number has no ".0"
    if isinstance(value, datetime):
        return (value.date() if value.time() == time.min else value).isoformat()
    return "" if value is None else str(value).strip()
