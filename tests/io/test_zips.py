"""A damaged zip is called damaged, and a sound one never is."""

from contextlib import suppress
from io import BytesIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import openpyxl
import pytest

from umbo.io.files import open_member, open_zip
from umbo.io.tables import TableError, read_table


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["path"], ["a.jpg"]):
        book.active.append(row)
    book.save(path := tmp_path / "labels.xlsx")
    return path


@pytest.mark.parametrize("flip", [0x01, 0x80, 0xFF])
def test_any_wrong_byte_leaves_the_content_whole_or_is_a_bad_zip(tmp_path, flip):
    with ZipFile(buffer := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("耳", b"content" * 9)
    for at in range(len(buffer.getvalue())):
        spoiled = bytearray(buffer.getvalue())
        spoiled[at] ^= flip
        (path := tmp_path / "spoiled.zip").write_bytes(spoiled)
        with suppress(BadZipFile), open_zip(path) as archive, open_member(archive, "耳") as member:
            assert member.read() == b"content" * 9


def test_a_fault_in_a_library_is_not_called_a_damaged_workbook(workbook, monkeypatch):
    monkeypatch.setattr("umbo.io.tables.workbook.ExcelReader", lambda: None)
    with pytest.raises(TableError, match="a fault of its own or of openpyxl: TypeError"):
        read_table(workbook, required=["path"])


def test_a_workbook_with_a_wrong_byte_in_a_sheet_is_damaged(workbook):
    data = bytearray(workbook.read_bytes())
    data[data.index(b"sheet1.xml") + 60] ^= 0xFF
    workbook.write_bytes(data)
    with pytest.raises(TableError, match="damaged"):
        read_table(workbook, required=["path"])
