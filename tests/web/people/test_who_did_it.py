import sqlite3
from contextlib import closing

from tests.clinic.records.clinic import saved_visit
from tests.web.pseudo import PSEUDO
from tests.web.sending import Tab, after
from tests.web.team import add_team, become
from tests.web.test_language import untranslated
from umbo.clinic.people import Account, Actor, Deed, Role
from umbo.clinic.records import Person
from umbo.language import translated_by

WAX = {"left": {"findings": {"conditions": ["wax"]}}}
STEP = {"action": "specialist", "within_days": "5", "reason": "Unsure", "by": "Forged"}


def told(clinic, patient_id=None):
    return [(entry.by, entry.deed) for entry in reversed(clinic.log.latest(patient_id, limit=99))]


def test_an_examiner_saves_under_their_own_name_and_cannot_confirm_or_amend(room, records, clinic, team):
    tab = Tab(become(room, team["examiner"]))
    after(tab.enter(examiner="Forged", new_patient={"name": "Ada"}, **WAX))
    assert tab.save(confirm=True, by="Clément").status_code == 403
    assert "Only a clinician" in tab.save(confirm=False, overrule=STEP).json()["problem"]
    after(tab.save(overrule={}))
    after(tab.save())
    assert tab.save(note="Under the draft's own key").status_code == 409
    visit = records.visits.get(tab.visit)
    assert (visit.entries.examiner, visit.confirmed_by, visit.entries.note) == ("Esi", None, "")
    assert Tab(room, visit).save(note="Amended", by="Clément").status_code == 403
    assert room.get(f"/visits/{visit.id}/examine").url.path == f"/visits/{visit.id}"

    become(room, team["clinician"])
    after(room.post(f"/visits/{visit.id}/confirm", json={"version": visit.version, "by": "Forged"}))
    after(Tab(room, records.visits.get(visit.id)).save(examiner="Forged", by="Forged", overrule=STEP))
    visit = records.visits.get(visit.id)
    assert "Forged" not in visit.model_dump_json()
    assert {visit.confirmed_by, visit.amendments[-1].by, visit.entries.overrule.by} == {"Clément"}
    assert told(clinic, visit.patient.id) == [
        *(("Esi", deed) for deed in ("changed", "saved", "opened")),
        *(("Clément", deed) for deed in ("confirmed", "amended")),
    ]


def test_a_visit_that_changes_hands_keeps_each_persons_part(room, records, team, ear_photo):
    first = Tab(become(room, team["examiner"]))
    first.upload(ear_photo.read_bytes())
    second = Tab(become(room, team["clinician"]), records.visits.get(first.visit))
    after(second.enter(overrule=STEP, **WAX))
    after(Tab(become(room, team["examiner"]), records.visits.get(first.visit)).enter(note="Crying"))
    last = Tab(become(room, team["owner"]), records.visits.get(first.visit))
    after(last.save(confirm=True, overrule=STEP, new_patient={"name": "Ada"}))
    visit = records.visits.get(first.visit)
    assert (visit.entries.examiner, visit.entries.overrule.by, visit.confirmed_by) == ("Esi", "Clément", "Olga")


def test_earlier_names_stay_and_are_marked_as_typed(room, records, clinic):
    visit = saved_visit(records, confirmer="Olga")
    assert "(typed)" not in room.get(f"/visits/{visit.id}").text
    become(room, add_team(clinic)["owner"])
    after(Tab(room, visit).save(note="Amended"))
    page = room.get(f"/visits/{visit.id}").text
    assert all(name in page for name in (f"{visit.entries.examiner} (typed)", "Olga (typed)", "by <bdi>Olga</bdi>"))


def test_the_log_follows_a_merge_and_outlives_a_deletion_without_the_name(room, records, clinic, team):
    visit, kept = saved_visit(records, Person(name="Zuleika")), records.patients.add(Person(name="Zuleika Two"))
    become(room, team["owner"])
    for url in (*[f"/patients/{visit.patient.id}"] * 2, f"/visits/{visit.id}/fhir.json", "/patients/none"):
        room.get(url)
    after(room.post(f"/patients/{kept.id}/merge/{visit.patient.id}", json={"kept": kept.id}))
    assert [deed for _, deed in told(clinic, kept.id)] == ["opened", "exported", "merged", "merged"]
    assert "fhir.json" in room.get(f"/patients/{kept.id}").text
    assert room.post(f"/patients/{kept.id}/delete", json={"visits": 7}).status_code == 409
    after(room.post(f"/patients/{kept.id}/delete"))
    assert [deed for _, deed in told(clinic)][-3:] == ["merged", "opened", "deleted"]
    assert kept.id[:8] in room.get("/log").text
    with closing(sqlite3.connect(records.folder / "records.sqlite")) as database:
        assert "Zuleika" not in "".join(database.iterdump())


def test_the_pages_are_translated(room, records, clinic):
    visit = saved_visit(records, Person(name="Ολυμπία"))
    with translated_by(PSEUDO):
        pages = [room.get("/people").text]
        owner = Account.new("Όλγα", Role.OWNER, "correct horse")
        clinic.accounts.switch_on(owner, Account.new("Έση", Role.EXAMINER, "correct horse"))
        pages.append(room.get("/", headers={"Accept": "text/html"}).text)
        for deed in Deed:
            clinic.log.add(deed, Actor(typed="Ζωή"), visit_id=visit.id, detail=owner.id)
        become(room, owner)
        urls = ("/", "/me", "/people", "/log", f"/patients/{visit.patient.id}/log")
        pages += [room.get(url).raise_for_status().text for url in urls]
    assert untranslated("".join(pages)) == set()
