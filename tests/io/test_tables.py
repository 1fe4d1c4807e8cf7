import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.cell_range import CellRange

from umbo.io.tables import TableError, is_table, read_table, write_table


@pytest.fixture
def read(tmp_path):
    def table(text, *, encoding="utf-8", required=("path", "label"), **options):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "labels.csv", required=required, **options)

    return table


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("path,label\na.jpg,wax", 2),
        (" PATH ; Label \r\n a.jpg ; wax \r\n", 2),
        ("label\tpath\rwax\ta.jpg\r", 2),
        ("path|label|notes, if any\na.jpg|wax|left, red, sore\n", 2),
        ("sep=:\npath:label\na.jpg:wax\n", 3),
        ("Ears, 2026, ward 3\n\n;path;label;\n;;;\n;a.jpg;wax;\n\n", 5),
        ('path, label\n"a.jpg", "wax",,\n', 2),
        ("path,label,notes,notes\na.jpg,wax\n", 2),
        ("path,label,time\n,,(s)\na.jpg,wax,3\npath,label,time\nTotal,,3\n", 3),
    ],
)
def test_layouts_give_the_same_row(read, text, number):
    rows = read(text).rows
    assert [(row.number, row.text("path"), row.text("label"), row.text("side")) for row in rows] == [
        (number, "a.jpg", "wax", "")
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_what_spreadsheets_save(read, encoding):
    assert read("path,label\noído.jpg,wax\n", encoding=encoding).rows[0].text("path") == "oído.jpg"


def test_columns_are_normalised_and_aliases_give_way_to_the_name_itself(read):
    aliases = {"path": ["file name"], "label": ["diagnosis"]}
    table = read("FileName,Diagnosis,Label,Pressure (daPa)\n", aliases=aliases)
    assert table.columns == ("path", "diagnosis", "label", "pressure_dapa")


def test_a_single_column_may_hold_commas(read):
    assert read("path\nDoe, Jo.jpg\n", required=["path"]).rows[0].text("path") == "Doe, Jo.jpg"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "labels.csv: the table is empty"),
        ("path;kind\na;b\n", 'missing the column "label".*row 1, has: path, kind'),
        ("path,label,Label\na,b,c\n", "duplicate column: columns 2 and 3"),
        ("path,label\na,b\na,b,c\n", "row 3: the header has 2 cells and this row has 3"),
        ("path,label\na\n", "row 2: the header has 2 cells and this row has 1"),
        ('path,label\na,"b\nc,d\n', "row 2: a quotation mark"),
        ("PK\x03\x04 cut short", "damaged"),
        ("\x89PNG\0\0\0", "not a table"),
    ],
)
def test_a_bad_table_names_the_cause(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text)


def test_missing_and_oversized_files_are_refused(read, tmp_path, monkeypatch):
    with pytest.raises(TableError, match="no file at"):
        read_table(tmp_path / "none.csv", required=[])
    monkeypatch.setattr("umbo.io.tables.reader.MAX_TABLE_BYTES", 5)
    with pytest.raises(TableError, match="too large"):
        read("path,label\n")


def numbers(read, cells):
    table = read("id;x\n" + "".join(f"1;{cell}\n" for cell in cells), required=["x"])
    return [row.number_in("x") for row in table.rows]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "\N{MINUS SIGN}120", "1e-3", "", "NA", "45 %"], [1.234, -120, 0.001, None, None, 0.45]),
        (["1,234", "0,875"], [1.234, 0.875]),
        (["1,234.5", "1.234,5", "1\N{NO-BREAK SPACE}234", "1,234,567"], [1234.5, 1234.5, 1234, 1234567]),
    ],
)
def test_numbers_are_read_as_people_write_them(read, cells, values):
    assert numbers(read, cells) == values


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "7"], 'row 2: x "1,234" is ambiguous'),
        (["0,5", "1.234"], 'row 3: x "1.234" is ambiguous'),
        *(([cell], "not a number") for cell in ("inf", "1e999", "1_0", "1,2,3", "about 3")),
    ],
)
def test_doubtful_numbers_are_errors(read, cells, message):
    with pytest.raises(TableError, match=message):
        numbers(read, cells)


def test_paths_start_at_the_table_and_errors_name_the_row(read, tmp_path):
    first, second = read("path,label\nimg\\17.jpg,wax\n,wax\n").rows
    assert first.path("path") == tmp_path / "img" / "17.jpg"
    assert str(first.error('no file at "img/17.jpg"')) == 'labels.csv, row 2: no file at "img/17.jpg"'
    with pytest.raises(TableError, match="row 3: the path is empty"):
        second.path("path")


def test_a_workbook_is_read_from_the_sheet_with_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on", "this", "study"])
    sheet = book.create_sheet()
    for cells in (["Ears"], [], ["Patient", "Path", "Seconds"], [17.0, "l.jpg", 1.234], [None, "r.jpg"]):
        sheet.append(cells)
    sheet.merge_cells("A4:A5")
    sheet["XFD1048576"].font = Font(bold=True)
    book.save(tmp_path / "ears.xlsx")
    rows = read_table(tmp_path / "ears.xlsx", required=["path"]).rows
    assert [(row.number, row.text("patient"), row.number_in("seconds")) for row in rows] == [
        (4, "17", 1.234),
        (5, "17", None),
    ]


def test_tables_are_told_by_suffix():
    assert [is_table(name) for name in ("a.CSV", "a.xlsx", "a.jpg")] == [True, True, False]


def test_formulas_stay_text_and_nan_is_blank(tmp_path):
    rows = [{"name": "=1+1", "x": np.float32(-0.5)}, {"name": "é", "x": float("nan")}]
    write_table(tmp_path / "out.csv", ["name", "x"], rows)
    assert (tmp_path / "out.csv").read_bytes() == "\ufeffname,x\r\n'=1+1,-0.5\r\né,\r\n".encode()


@given(
    st.lists(
        st.tuples(st.text("'=+-@ ,;|\t\r\n\"aé耳1"), st.floats(allow_nan=False, allow_infinity=False)),
        max_size=5,
    )
)
def test_what_is_written_reads_back(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_table(path, ["name", "x"], ({"name": name, "x": x} for name, x in values))
    rows = read_table(path, required=["name", "x"]).rows
    assert [(row.text("name"), row.number_in("x")) for row in rows] == [(n.strip(), x) for n, x in values]


@pytest.mark.parametrize("text", ["```csv\npath,label\na.jpg,wax\n```\n", "~~~\npath\na.jpg\n~~~"])
def test_a_code_fence_is_no_row(read, text):
    assert [row.text("path") for row in read(text, required=["path"]).rows] == ["a.jpg"]


@pytest.mark.parametrize(("part", "count", "limit"), [("\ra", 2_000_001, "lines"), (",a", 16_384, "columns")])
def test_a_small_file_of_very_many_cells_is_refused(read, part, count, limit):
    with pytest.raises(TableError, match=f"the limit is .* {limit}"):
        read("path" + part * count, required=["path"])


def test_a_huge_cell_gets_a_short_message(read):
    with pytest.raises(TableError, match="not a number") as refusal:
        numbers(read, ["1" * 100_000 + "x"])
    assert len(str(refusal.value)) < 1000


def test_a_merge_over_a_whole_sheet_costs_only_its_filled_rows(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["path", "patient"], ["l.jpg", 17], ["r.jpg", None, "covered"]):
        book.active.append(cells)
    book.active.merged_cells.ranges.add(CellRange("B2:XFD1048576"))
    book.save(tmp_path / "ears.xlsx")
    assert [row.text("patient") for row in read_table(tmp_path / "ears.xlsx", required=["path"]).rows] == ["17", "17"]


def test_a_sparse_workbook_is_held_to_its_size_as_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in range(1, 6200):
        book.active.cell(row, 16_384, "x")
    book.save(tmp_path / "wide.xlsx")
    with pytest.raises(TableError, match="100 MB as CSV"):
        read_table(tmp_path / "wide.xlsx", required=["path"])
