"""Confirmations and amendments, and what a moved visit keeps of them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.clinic.records.clinic import answer, enter, rearrange, saved_visit
from umbo.clinic.export.note import paste_note
from umbo.clinic.records import Confirmation, Person, Store


def _on_disk(store):
    return b"".join(path.read_bytes() for path in store.folder.glob("records.sqlite*")).lower()


def _changes(visit):
    return [[(change.what, change.before, change.after) for change in made.changes] for made in visit.amendments]


@pytest.mark.parametrize("with_the_move", [True, False])
def test_a_moved_visit_keeps_nothing_of_the_first_patient(store, with_the_move):
    visit = saved_visit(store, Person(name="Secret", birth_date="1961-02-03"), note="secret 1", research_consent=True)
    first, age = visit.patient, str(visit.age_months).encode()
    entries = visit.entries.changed(note="secret 2", symptoms=["fever"])
    visit = rearrange(store, visit, entries=entries, by="N", reason="Secret rang")
    visit = answer(store, visit, "left", "tube", by="N")
    visit = rearrange(store, visit, removed=[visit.captures[0].id], by="N")
    assert age in _on_disk(store)
    entries = visit.entries.changed(patient_id=store.patients.add(Person(name="Second")).id, research_consent=False)
    entries = entries.changed(note="Mine") if with_the_move else entries
    visit = rearrange(store, visit, entries=entries, by="N", reason="Not Secret's")
    assert not visit.entries.research_consent
    visit = enter(store, enter(store, visit, by="N", note="Mine"), by="N", note="Still mine", research_consent=True)
    assert visit == store.visits.get(visit.id)
    changes = [change for made in _changes(visit) for change in made]
    assert [change[1:] for change in changes if change[0] in ("Age", "Note", "Symptoms")] == [
        ("another patient's", ""),
        ("another patient's", "Mine"),
        ("Mine", "Still mine"),
    ]
    assert ("Left ear, diagnosis", "perforation", "ventilation tube") in changes
    assert visit.entries.research_consent
    store.patients.delete(first.id)
    assert (b"secret" in _on_disk(store), age in _on_disk(store)) == (False, False)


def test_consent_that_is_given_with_the_move_stands(store):
    second = store.patients.add(Person(name="Second"))
    assert enter(
        store, saved_visit(store), by="N", patient_id=second.id, research_consent=True
    ).entries.research_consent


def test_a_visit_that_an_earlier_release_moved_forgets_too(tmp_path):
    with closing(sqlite3.connect(tmp_path / "records.sqlite")) as connection, connection:
        connection.executescript(Path(__file__).with_name("first_release.sql").read_text("utf-8"))
        changes = [
            {"what": "Patient", "before": "another patient", "after": "this patient"},
            {"what": "Age", "before": "61 years", "after": "7 years"},
            {"what": "Note", "before": "secret", "after": "Second"},
        ]
        earlier = "json_set(earlier, '$.entries.note', 'secret', '$.entries.patient_id', 'deleted')"
        connection.execute(
            f"UPDATE amendments SET changes = ?, earlier = {earlier} WHERE id = 2", [json.dumps(changes)]
        )
    with Store(tmp_path) as store:
        (visit,) = store.visits.each()
        assert _changes(visit)[0][1:] == [
            ("Age", "another patient's", "7 years"),
            ("Note", "another patient's", "Second"),
        ]
        assert (visit.entries.research_consent, visit.entries.note) == (True, "Second")
        assert b"secret" not in _on_disk(store)
        assert set(visit.amendments[0].statements) == set(visit.statements) - {"red_flags"}


def test_every_confirmation_is_in_the_history(store):
    visit = answer(store, saved_visit(store, diagnosis=[]), "left", "wax", by="A")
    visit = enter(store, store.visits.confirm(visit.id, version=visit.version, by="B"), by="C", note="Rang")
    visit = answer(store, visit, "left", "tube", by="D")
    store.visits.confirm(visit.id, version=visit.version, by="E")
    visit = store.visits.get(visit.id)
    assert [made.by for made in visit.history] == list("ABCDE")
    assert [made.by for made in visit.history if isinstance(made, Confirmation)] == ["B", "E"]
    assert "Confirmed by B on" in paste_note(visit)
