from datetime import date, datetime

import pytest
from openpyxl import Workbook

from tests.clinic.screening.school import child
from umbo.clinic.screening import class_list
from umbo.clinic.screening.birth_dates import BirthDates, DateOrder
from umbo.clinic.screening.class_list import read_class_list
from umbo.errors import UmboError

TODAY = date(2027, 1, 4)
CLASS = [
    child("Ana Silva", "2019-03-04", group="2B", number="1", sex="female", language="pt"),
    child("Léo Martin", "2018-11-25", group="2B", number="2", sex="male"),
]


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", order=None):
        (tmp_path / "list.csv").write_text(text, encoding)
        return read_class_list(tmp_path / "list.csv", TODAY, order)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "No.,Name,DOB,Sex,Class,Language\n1,Ana Silva,2019-03-04,F,2B,pt\n2,Léo Martin,2018-11-25,M,2B,\n",
        "Hill School\nClass list 2027;;\n\nRoll no;Surname;First name;Date of birth;Gender;Form;Home language\n"
        "1;Silva;Ana;04.03.2019;Girl;2B;Portuguese\n;;;;;;\n2;Martin;Léo;25.11.2018;boy;2B;n/a\n",
        "Nº\tNombre\tApellidos\tFecha de nacimiento\tSexo\tGrupo\tIdioma\n"
        "1\tAna\tSilva\t4 de marzo de 2019\tM\t2B\tportugués\n2\tLéo\tMartin\t25-nov-18\tH\t2B\t\n",
        "N°;Nom;Prénom;Date de naissance;Sexe;Classe;Langue\n"
        "1;Silva;Ana;04/03/19;F;2B;portugais\n2;Martin;Léo;25/11/18;G;2B;\nTotal;2\n",
        "Number,Full name,First name,Last name,Born,Sex,Class,Language\n"
        "1,Ana Silva,Ana,Silva,3/4/2019 12:00:00 AM,female,2B,pt-BR\n2,Léo Martin,Léo,Martin,11/25/2018,male,2B,-\n",
    ],
)
def test_a_list_as_people_save_it_gives_the_same_children(read, text):
    found = read(text, "cp1252")
    assert [row.child for row in found.rows] == CLASS
    assert (found.remarks, found.ambiguous_date, [row.remarks for row in found.rows]) == ([], None, [(), ()])


@pytest.mark.parametrize(
    "text",
    [
        "43528",
        "20190304",
        "2019/3/4",
        "March 4th, 2019",
        "mar., 4 mars 2019",
        "४ मार्च २०१९",
        "2019年3月4日",
        "04MAR2019",
    ],
)
def test_a_date_that_can_mean_one_day(text):
    assert BirthDates([text], TODAY).of(text) == date(2019, 3, 4)


@pytest.mark.parametrize("text", ["2019", "31/02/2019", "4 Mar 2030", "soon", "4 March", "1/2/3/4", "9" * 5000])
def test_a_cell_that_is_no_birth_date(text):
    with pytest.raises(UmboError, match="not a possible birth date"):
        BirthDates([text], TODAY).of(text)


@pytest.mark.parametrize("others", [[], ["2018-11-25"], ["25/11/2018", "11/25/2018"]])
def test_a_date_that_the_column_does_not_settle_waits_for_a_person(others):
    dates = BirthDates(["04/03/2019", *others], TODAY)
    assert (dates.ambiguous, dates.of("04/03/2019")) == ("04/03/2019", None)
    assert dates.choices("04/03/2019") == {"dmy": date(2019, 3, 4), "mdy": date(2019, 4, 3)}
    chosen = BirthDates(["04/03/2019", *others], TODAY, DateOrder.MONTH_FIRST)
    assert [*map(chosen.of, ["04/03/2019", *others])] == [date(2019, 4, 3), *[date(2018, 11, 25)] * len(others)]


def test_dates_that_a_spreadsheet_half_converted_are_pointed_out(read):
    assert "swapped" in read("Name,DOB\nAna,2019-04-03\nBea,25/03/2019\n").remarks[0]
    assert read("Name,DOB\nAna,2019-04-23\nBea,25/03/2019\n").remarks == []


def test_a_number_that_a_spreadsheet_changed(read):
    whole, shortened = read("Name,Student ID\nAna,20417.0\nBea,1.23457E+11\n").rows
    assert (whole.child.number, shortened.child.number) == ("20417", "")
    assert "shortened" in shortened.remarks[0]


def test_nothing_is_ignored_in_silence(read):
    found = read(
        "Name,Age,DOB,Sex,Language,Phone\nAna,7,,F,,555\nClass 2C,,,,,\n,6,,M,,\n"
        "Bea,tall,30/02/2019,7,Klingon,\nCy,18m,2025-07-01,,,\nCy,18m,2025-07-01,,,\n"
    )
    assert found.remarks == [
        "These columns are not used: Phone.",
        "An age without a unit is taken as years.",
        "Row 4 has no name, and is left out: 6, M",
    ]
    rows = {row.place: row for row in found.rows}
    assert (rows["2"].child, rows["5"].child) == (child("Ana", years=7, sex="female"), child("Bea"))
    assert [remark.split('"')[1] for remark in rows["5"].remarks] == ["30/02/2019", "7", "Klingon", "tall"]
    assert [place for place, row in rows.items() if row.is_doubtful] == ["3", "7"]


def test_a_workbook_may_have_a_sheet_for_each_class(tmp_path):
    book = Workbook()
    book.active.title = "Notes"
    book.active.append(["Bring consent forms"])
    for title, name in {"1A": "Ana", "2B": "Bea"}.items():
        sheet = book.create_sheet(title)
        for cells in (["Hill School"], ["Pupil", "Birthday"], [name, datetime(2019, 3, 4)]):
            sheet.append(cells)
    book.save(tmp_path / "school.xlsx")
    found = read_class_list(tmp_path / "school.xlsx", TODAY)
    assert {row.place: row.child for row in found.rows} == {
        "1A 3": child("Ana", "2019-03-04", group="1A"),
        "2B 3": child("Bea", "2019-03-04", group="2B"),
    }
    assert found.remarks == ['The sheet "Notes" has no names, and is not used.']


def test_a_list_without_names_or_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(class_list, "MOST_CHILDREN", 2)
    for text, cause in {"Ana,7\nBea,6\n": "no names", "Name\n": "no names", "Name\nA\nB\nC\n": "limit is 2"}.items():
        with pytest.raises(UmboError, match=cause):
            read(text)
