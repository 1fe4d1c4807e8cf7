from datetime import date, timedelta

import pytest

from tests.clinic.records.clinic import capture, enter, media_files, saved_visit, start
from tests.research.studies.sets import synthetic_set
from umbo.clinic.export.note import paste_note
from umbo.clinic.records import ConflictError, Entries, Person, RecordError, Stage, Store
from umbo.clinic.records.backup import back_up, restore
from umbo.research.studies.sets import cases_of

BORN = "2019-03-04"


@pytest.fixture
def ada(store):
    return saved_visit(store, Person(name="Ada Example", identifier="A-1", birth_date=BORN))


@pytest.fixture
def twice(store):
    """Ada again, under another name and number."""
    person = Person(name="Adah Secret", identifier="B-2", birth_date=BORN)
    return saved_visit(store, person, confirmer="Dr B", research_consent=True)


def merge(store, duplicate, kept):
    store.merges.merge(duplicate.patient.id, into=kept.patient.id, by="Clerk")


def undo(store, duplicate, kept):
    store.merges.undo(duplicate.patient.id, into=kept.patient.id, by="Clerk")


def owners(store, *visits):
    return [store.visits.get(visit.id).patient.name for visit in visits]


def on_disk(store, text):
    return any(text in path.read_bytes().lower() for path in store.folder.rglob("*") if path.is_file())


def test_a_merge_changes_only_whose_visit_it_is_and_is_undone_exactly(store, ada, twice):
    twice = enter(store, twice, by="Dr B", note="Added later")
    draft = capture(store, start(store, Entries(patient_id=twice.patient.id)))
    merge(store, twice, ada)
    merged = store.visits.get(twice.id)
    assert owners(store, ada, twice, draft) == ["Ada Example"] * 3
    assert (merged.stage, merged.entries.research_consent) == (Stage.CONFIRMED, True)
    assert (merged.captures, merged.amendments) == (twice.captures, twice.amendments)
    assert 'now "Added later"' in paste_note(merged)
    assert not store.visits.get(ada.id).entries.research_consent
    undo(store, twice, ada)
    for visit in (ada, twice, draft):
        assert store.visits.get(visit.id).model_copy(update={"version": visit.version, "sender": visit.sender}) == visit
    assert store.merges.into(ada.patient.id) == []
    assert [one.reason for visit in (ada, twice) for one in store.patients.amendments(visit.patient.id)] == [
        "Merge undone"
    ] * 2
    with pytest.raises(ConflictError, match="not merged"):
        undo(store, twice, ada)


def test_the_duplicates_name_and_number_find_the_kept_record(store, ada, twice):
    merge(store, twice, ada)
    kept = store.patients.update(ada.patient.id, Person(name="Ada Sample", birth_date=BORN), version=1)
    assert [store.patients.search(query) for query in ("secret", "b-2", BORN, "")] == [[kept]] * 4
    with pytest.raises(RecordError, match="Another patient has this identifier"):
        store.patients.add(Person(identifier="B-2"))
    undo(store, twice, ada)
    assert store.patients.search("secret") == [twice.patient]


def test_a_window_from_before_the_merge_files_nothing_under_the_duplicate(store, ada, twice):
    merge(store, twice, ada)
    with pytest.raises(ConflictError):
        enter(store, twice, by="N", note="Stale")
    for stale in (
        lambda: start(store, Entries(patient_id=twice.patient.id)),
        lambda: store.patients.delete(twice.patient.id),
        lambda: merge(store, twice, ada),
        lambda: merge(store, ada, twice),
    ):
        with pytest.raises(RecordError, match="was merged into another"):
            stale()


@pytest.mark.parametrize(
    ("details", "cause"),
    [({"birth_date": "2019-04-03"}, "dates differ"), ({"birth_date": None}, "Only one"), ({"sex": "male"}, "sex")],
)
def test_records_that_disagree_are_not_merged(store, details, cause):
    same = {"name": "Ada", "birth_date": BORN, "sex": "female"}
    one, other = saved_visit(store, Person(**same)), saved_visit(store, Person(**same | details))
    with pytest.raises(RecordError, match=cause):
        merge(store, other, one)
    with pytest.raises(RecordError, match="itself"):
        merge(store, one, one)
    assert list(store.visits.each()) == [one, other]


def test_a_merge_that_fails_at_its_last_step_changes_nothing(store, ada, twice, monkeypatch):
    monkeypatch.setattr("umbo.clinic.records.merges.write_patient", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        merge(store, twice, ada)
    assert (list(store.visits.each()), store.merges.into(ada.patient.id)) == ([ada, twice], [])


def test_undoing_keeps_later_amendments_visits_and_moves(store, ada, twice):
    misfiled, returned = (saved_visit(store, patient=twice.patient) for _ in range(2))
    ben = store.patients.add(Person(name="Ben"))
    merge(store, twice, ada)
    later = saved_visit(store, patient=ada.patient)
    enter(store, store.visits.get(twice.id), by="Dr B", note="Amended while merged")
    for visit, patients in ((misfiled, [ben]), (returned, [ben, ada.patient])):
        for patient in patients:
            enter(store, store.visits.get(visit.id), by="N", patient_id=patient.id)
    assert store.merges.into(ada.patient.id)[0].visits == 1
    undo(store, twice, ada)
    assert owners(store, twice, later, misfiled, returned) == ["Adah Secret", "Ada Example", "Ben", "Ada Example"]
    assert 'now "Amended while merged"' in paste_note(store.visits.get(twice.id))


def test_a_visit_goes_back_with_its_own_patients_age_and_red_flag(store):
    born = date.today() - timedelta(40)
    one, other = (saved_visit(store, Person(name=name, birth_date=born), symptoms=["fever"]) for name in "AB")
    merge(store, other, one)
    store.patients.update(one.patient.id, Person(name="A", birth_date=BORN), version=1, by="N")
    assert store.visits.get(other.id).red_flags == ()
    undo(store, other, one)
    back = store.visits.get(other.id)
    assert (back.red_flags, back.captures[0].reading.age_months) == (other.red_flags, other.age_months)
    assert (back.amendments[-2].by, back.amendments[-2].reason) == ("Clerk", "Merge undone")


def test_a_chain_of_merges_survives_a_backup_and_is_undone_from_its_end(store, ada, twice, tmp_path):
    third = saved_visit(store, Person(name="Third", birth_date=BORN))
    merge(store, twice, ada)
    merge(store, ada, third)
    contents, _ = restore(back_up(store, tmp_path / "backup.zip").path, tmp_path / "restored")
    assert (contents.patients, contents.visits) == (1, 3)
    with Store(tmp_path / "restored") as restored:
        assert restored.patients.search("secret") == [third.patient]
        with pytest.raises(RecordError, match="was merged"):
            undo(restored, twice, ada)
        undo(restored, ada, third)
        assert owners(restored, twice, ada, third) == ["Ada Example", "Ada Example", "Third"]
        undo(restored, twice, ada)
        assert owners(restored, twice, ada, third) == ["Adah Secret", "Ada Example", "Third"]


def test_deleting_takes_every_merged_record_along(store, ada, twice):
    third = saved_visit(store, Person(name="Third", birth_date=BORN))
    merge(store, twice, ada)
    merge(store, ada, third)
    with pytest.raises(ConflictError, match="visits have changed"):
        store.patients.delete(third.patient.id, visits=1)
    assert on_disk(store, b"secret")
    store.patients.delete(third.patient.id, visits=3)
    assert (on_disk(store, b"secret"), on_disk(store, b"ada example"), media_files(store)) == (False, False, set())


def test_after_undoing_either_patient_is_deleted_alone_and_whole(store, ada, twice):
    merge(store, twice, ada)
    undo(store, twice, ada)
    store.patients.delete(twice.patient.id)
    assert (on_disk(store, b"secret"), list(store.visits.each())) == (False, [ada])


def test_a_case_in_a_study_stays_and_follows_its_patient(store, ada, twice):
    case = {"label": "wax", "capture_id": twice.captures[0].id, "patient": twice.patient.id}
    set_id, _ = synthetic_set(store, [case])
    for step, owner in ((merge, ada), (undo, twice)):
        step(store, twice, ada)
        with store.database.reading() as connection:
            assert [found.patient for found in cases_of(connection, set_id)] == [owner.patient.id]
