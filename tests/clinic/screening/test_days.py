import pytest

from tests.clinic.records.clinic import answer, capture, enter, rearrange
from tests.clinic.screening.school import child, new_day, screen
from umbo.clinic.records import Person, RecordError, Store
from umbo.clinic.records.backup import back_up, restore
from umbo.clinic.screening.days import Days
from umbo.clinic.screening.places import places_of, register_of

CHILDREN = [child(name, years=7, group="2B") for name in ("Ana Quill", "Bea Rook", "Cy Stone", "Di Tarn")]


def shown(store, day):
    """Twice, since the second reading is of what the first one kept."""
    register, again = (register_of(places_of(store, day)) for _ in range(2))
    assert register.rows == again.rows
    return [(row.name.split()[0], row.action or ("absent" if row.absent else None)) for row in register.rows]


def test_the_register_is_most_urgent_first_and_survives_a_backup(store, tmp_path):
    day, (ana, bea, cy, di) = new_day(store, *CHILDREN)
    Days(store).mark_absent(day.id, ana)
    screen(store, day, bea, retakes=1)
    screen(store, day, cy, "wax")
    assert screen(store, day, di, red_flags=["vertigo"]).age_months == 84
    expected = [("Di", "same_day"), ("Cy", "clinician"), ("Bea", "none"), ("Ana", "absent")]
    assert shown(store, day) == expected
    assert register_of(places_of(store, day)).retake_rate == 1 / 7
    restore(back_up(store, tmp_path / "backup.zip").path, tmp_path / "restored")
    with Store(tmp_path / "restored") as restored:
        assert shown(restored, day) == expected


def test_the_register_marks_a_diagnosis_until_it_is_confirmed(store):
    day, (ana, *_) = new_day(store, *CHILDREN)
    visit = answer(store, answer(store, screen(store, day, ana), "left", "wax", by="D"), "right", "normal", by="D")
    assert places_of(store, day)[0].row.ear_words("left") == "Wax (unconfirmed)"
    store.visits.confirm(visit.id, version=visit.version, by="D")
    assert places_of(store, day)[0].row.ear_words("left") == "Wax"


def test_two_phones_get_one_visit_and_an_absence_never_hides_one(store):
    day, (ana, bea, *_) = new_day(store, *CHILDREN)
    days = Days(store)
    assert days.start(day.id, ana).id == days.start(day.id, ana).id
    days.mark_absent(day.id, ana)
    assert not store.visits.count("draft")
    capture(store, days.start(day.id, ana))
    with pytest.raises(RecordError, match="cannot be marked absent"):
        days.mark_absent(day.id, ana)
    days.mark_absent(day.id, bea)
    days.mark_absent(day.id, bea, False)
    assert [(place.is_begun, place.row.absent) for place in places_of(store, day)[:2]] == [
        (True, False),
        (False, False),
    ]


def test_the_register_follows_a_visit_that_is_amended_moved_or_merged(store):
    day, (ana, bea, cy, _) = new_day(store, *CHILDREN)
    visit = screen(store, day, ana)
    assert shown(store, day)[0] == ("Ana", "none")
    visit = rearrange(store, visit, removed=[visit.captures[1].id], by="D")
    assert shown(store, day)[0] == ("Ana", "repeat")
    visit = enter(store, answer(store, visit, "left", "cholesteatoma", by="D"), patient_id=bea, by="D")
    assert shown(store, day)[:2] == [("Bea", "specialist"), ("Ana", None)]
    screen(store, day, cy)
    store.merges.merge(bea, into=cy, by="D")
    assert shown(store, day) == [("Cy", "specialist"), ("Ana", None), ("Di", None)]
    store.merges.undo(bea, into=cy, by="D")
    assert shown(store, day)[:2] == [("Bea", "specialist"), ("Cy", "none")]
    unlisted = store.patients.add(Person(name="Ed Unlisted"))
    enter(store, store.visits.get(visit.id), patient_id=unlisted.id, by="D")
    assert shown(store, day) == [("Ed", "specialist"), ("Cy", "none"), ("Ana", None), ("Bea", None), ("Di", None)]
    store.merges.merge(ana, into=unlisted.id, by="D")
    assert Days(store).start(day.id, unlisted.id).id == visit.id


def test_deleting_a_patient_or_a_day_leaves_no_name_behind(store):
    def names_on_disk():
        content = b"".join(path.read_bytes() for path in store.folder.glob("records.*")).lower()
        return [name for name in ("quill", "rook", "stone", "tarn") if name.encode() in content]

    day, (ana, bea, cy, _) = new_day(store, *CHILDREN[:2], child("Cy Stone", "2019-03-04"), CHILDREN[3])
    assert new_day(store, child("Cy Stone", "2019-03-04"))[1] == [cy]
    screen(store, day, ana)
    kept = screen(store, day, bea)
    store.patients.delete(ana)
    assert shown(store, day) == [("Bea", "none"), ("Cy", None), ("Di", None)]
    assert names_on_disk() == ["rook", "stone", "tarn"]
    Days(store).delete(day.id)
    assert (names_on_disk(), store.visits.get(kept.id)) == (["rook", "stone"], kept)
