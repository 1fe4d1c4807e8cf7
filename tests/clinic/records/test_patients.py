from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.clinic.records.clinic import capture, enter, media_files, reference, saved_visit, start
from umbo.clinic.records import ConflictError, Entries, NotFoundError, Person, RecordError, StorageError, Store
from umbo.clinic.records.drafts import Draft, Signature

PEOPLE = [
    Person(name="Zoë Müller-Łęcka", identifier="AB-123", birth_date="2019-03-04"),
    Person(name="Сергей Ёлкин", birth_date="1961-11-30"),
    Person(name="أَحْمَد علي"),
    Person(name="王 小明"),
    Person(name="김민수"),
    Person(name="İbrahim Işık O'Neil"),  # noqa: RUF001
    Person(name="Đặng Søren Strauß"),
]
QUERIES = [
    ["zoe", "LECKA, zoe", "muller lecka", "ab123", "ab-12", "2019-03-04", "4.3.2019", "3/4/19", "20190304", "zoe 2019"],
    [
        "елкин",
        "СЕРГЕЙ",
        "30/11/61",
        "١٩٦١",
        "30 Nov 1961",
        "November 30th, 1961",
        "30 11 1961",
        "30111961",
        "1961年11月30日",
    ],
    ["احمد", "علی"],
    ["王小明", "小明"],
    ["민수"],
    ["ibrahim isik", "oneil", "o\u2019neil"],
    ["dang soren strauss"],
]


def test_search_ignores_script_case_accents_and_order(store):
    patients = [store.patients.add(person) for person in PEOPLE]
    for patient, queries in zip(patients, QUERIES, strict=True):
        assert {query: store.patients.search(query) for query in queries} == {query: [patient] for query in queries}
    for query in ("%", "_", "zoe 1961", "4 Maria 2019", "' OR 1=1 --", "99/99/9999", "\ud800\x00", "q " * 5000):
        assert store.patients.search(query) == []
    assert store.patients.search(" ", limit=2) == patients[:-3:-1]


def test_a_month_of_birth_is_found_as_people_write_it(store):
    ada, april, numbered = (
        store.patients.add(Person(name="Ada", birth_date="2019-03-04")),
        store.patients.add(Person(name="April Young", birth_date="2019-11-30")),
        store.patients.add(Person(name="Ben", identifier="2018-03", birth_date="2020-03-01")),
    )
    march = ("March 2019", "2019 mar", "Mar-2019", "Mar. 2019", "march, 2019 ada", "2019-03", "2019-3", "03/2019")
    wanted = dict.fromkeys((*march, "3.2019", "2019年3月"), [ada])  # noqa: RUF024
    wanted |= {"April 2019": [april], "2019-11": [april], "2018-03": [numbered]}
    wanted |= {query: [] for query in ("march", "May 2019", "2019-1", "2019-13", "ben March 2019")}
    assert {query: store.patients.search(query) for query in wanted} == wanted


def test_whole_words_come_first(store):
    for name in ("Alina Adams", "Lina Young", "Linas Berg"):
        store.patients.add(Person(name=name))
    assert [found.name for found in store.patients.search("lina")] == ["Lina Young", "Linas Berg", "Alina Adams"]


def test_a_second_use_of_an_identifier_and_a_future_birth_are_refused(store):
    store.patients.add(Person(identifier="ab 1"))
    with pytest.raises(RecordError, match="Another patient"):
        store.patients.add(Person(name="Other", identifier="AB1"))
    with pytest.raises(RecordError, match="future"):
        store.patients.add(Person(name="Other", birth_date=date.today() + timedelta(2)))


@pytest.mark.parametrize(("day", "whole_months"), [("2020-08-14", 5), ("2020-08-15", 6), ("2021-02-15", 12)])
def test_a_month_is_complete_on_its_day(day, whole_months):
    assert int(Person(name="A", birth_date="2020-02-15").months_old(date.fromisoformat(day))) == whole_months


def test_a_corrected_birth_date_is_kept_and_amends_the_visits(store):
    visit = saved_visit(store)
    baby = Person(name="Ada Example", birth_date=date.today() - timedelta(40))
    store.patients.update(visit.patient.id, baby, version=1, by="N")
    with pytest.raises(ConflictError):
        store.patients.update(visit.patient.id, Person(name="Stale"), version=1)
    amended = store.visits.get(visit.id)
    assert (int(amended.captures[0].reading.age_months), amended.amendments[0].changes[0].after) == (1, "5 weeks")
    assert store.patients.amendments(visit.patient.id)[0].changes[0].before == "4 Mar 2019"


def _secrets_on_disk(store):
    return [path.name for path in store.folder.rglob("*") if path.is_file() and b"secret" in path.read_bytes().lower()]


def test_deleting_leaves_nothing_readable(store):
    other = saved_visit(store)
    taken = {"original": b"secret clip", "original_name": "secret.mp4"}
    visit = saved_visit(store, Person(name="Secret Name", identifier="secret-1"), note="secret " * 900, taken=taken)
    enter(store, visit, by="N", note="A secret, amended")
    capture(store, start(store, Entries(patient_id=visit.patient.id, note="secret draft")))
    misfiled = enter(store, saved_visit(store, patient=visit.patient), by="N", patient_id=other.patient.id)
    store.patients.update(visit.patient.id, Person(name="Secret Renamed"), version=1)
    assert _secrets_on_disk(store)
    store.patients.delete(visit.patient.id)
    assert _secrets_on_disk(store) == []
    assert list(store.visits.each()) == [other, misfiled]
    assert media_files(store) == {*other.captures[0].pictures, *misfiled.captures[0].pictures}
    with pytest.raises(NotFoundError):
        store.patients.get(visit.patient.id)


def test_an_interrupted_deletion_is_finished_at_the_next_start(store, monkeypatch):
    visit = saved_visit(store, Person(name="Secret"))

    def fail(*_):
        raise StorageError("full")

    with monkeypatch.context() as patch:
        patch.setattr("umbo.clinic.records.media_files.MediaFiles.sweep", fail)
        with pytest.raises(StorageError, match="is deleted, but traces"):
            store.patients.delete(visit.patient.id)
    assert media_files(store)
    Store(store.folder).close()
    assert (media_files(store), _secrets_on_disk(store)) == (set(), [])


def test_one_person_is_not_added_twice(store):
    def add(person):
        store.drafts.save(Draft(reference(start(store)), Entries(examiner="N")), Signature(new_patient=person))

    add(Person(name="Zoë Müller", birth_date="2019-03-04"))
    with pytest.raises(RecordError, match="exists"):
        add(Person(name="MULLER, Zoe", birth_date="2019-03-04"))
    for other in ({"identifier": "7"}, {"birth_date": "2019-04-03"}, {"name": "Zoë Müllerin"}):
        add(Person(**{"name": "Zoë Müller", "birth_date": "2019-03-04"} | other))
    assert len(store.patients.search("zoe")) == 4


def test_a_picture_that_another_program_holds_open_is_deleted_later(store, monkeypatch):
    visit = saved_visit(store, taken={"frames": 2})
    held, unlink = visit.captures[0].pictures[0], Path.unlink

    def as_on_windows(path, missing_ok=False):
        if path == held:
            raise PermissionError(13, "The file is being used by another process")
        unlink(path, missing_ok)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "unlink", as_on_windows)
        with pytest.raises(StorageError, match="traces stay"):
            store.patients.delete(visit.patient.id)
        assert media_files(store) == {held}
        draft = start(store)
        store.drafts.discard(reference(draft))  # other work goes on
    Store(store.folder).close()
    assert not media_files(store)
