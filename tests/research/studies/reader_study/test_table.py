import csv

from tests.research.studies.reader_study.synthetic import ReaderStudy, ticket
from tests.research.studies.sets import says
from umbo.research.studies.projects import Answer
from umbo.research.studies.reader_study.session import write_reader_answers
from umbo.research.studies.sets import ModelAnswer


def test_each_case_that_is_over_has_a_row(store, tmp_path):
    cases = [
        {"label": "wax", "findings": {"tube": "yes"}, "model": says("normal", tube="no")},
        {"label": "normal", "model": ModelAnswer("retake", trained_on=False)},
    ]
    study = ReaderStudy(store, cases, asked=["tube"])
    ada, ben = study.add_readers("=Ada", "Ben")
    shown = ada.resume()
    study.now += 4.5
    ada.answer(ticket(shown), Answer(diagnosis="effusion"))
    study.now += 100
    ben.resume()
    with store.database.reading() as connection:
        write_reader_answers(connection, study.project, tmp_path / "a.csv", study.now)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    said = [(row["reader"], row["round"], row["answer"], row["tube_answer"], float(row["seconds"])) for row in rows]
    assert said == [("'=Ada", "unaided", "effusion", "no", 4.5), ("'=Ada", "unaided", "", "", 60)]
    known = {(row["label"], row["model"], row["tube_label"], row["tube_model"]) for row in rows}
    assert known == {("wax", "normal", "yes", "no"), ("normal", "", "", "")}
