import pytest

from umbo.errors import UmboError
from umbo.research.datasets.cases import Case, read_cases


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_class_folders_with_and_without_split_folders(tmp_path):
    make(tmp_path, "Training/Earwax plug/1.jpg", "AOM/test/2.jpg", "glue ear/3.jpg", "loose.jpg")
    found = {case.path.name: (case.label, case.split) for case in read_cases(tmp_path)}
    assert found == {
        "1.jpg": ("wax", "train"),
        "2.jpg": ("acute_otitis_media", "test"),
        "3.jpg": ("effusion", None),
        "loose.jpg": (None, None),
    }


def test_a_missing_file_names_its_row(tmp_path):
    make(tmp_path, "img/1.jpg")
    (tmp_path / "labels.csv").write_text("path,label\nimg/1.jpg,wax\nimg/17.jpg,wax\n")
    with pytest.raises(UmboError, match=r'labels\.csv, row 3: no file at "img/17\.jpg"'):
        read_cases(tmp_path / "labels.csv")


def test_a_table_as_people_type_it(tmp_path):
    make(tmp_path, "img/1.jpg", "img/2.jpg")
    (tmp_path / "labels.csv").write_text(
        "Ears 2024\n\nFile;Diagnosis;Patient ID;Clinic;Set;Group;Bulging\n"
        "img\\1.jpg;Earwax;P1;St Mary;Testing;g1;no\n\nimg/2.jpg;N/A;unknown;st mary;-;;yes\n"
    )
    first, second = read_cases(tmp_path / "labels.csv")
    assert first == Case(tmp_path / "img/1.jpg", "wax", "P1", "St Mary", "test", "g1")
    assert second == Case(tmp_path / "img/2.jpg", None, site="St Mary")
    assert second.row.text("bulging") == "yes"


def test_a_patient_s_number_is_the_same_however_a_spreadsheet_saved_it(tmp_path):
    people = [Case(tmp_path, None, number).person for number in ("101", "101.0", "0101", "1010")]
    assert people[0] == people[1] == people[2] != people[3]
