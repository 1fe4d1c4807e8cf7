import csv
import json

from starlette.testclient import TestClient

from tests.clinic.screening.school import child, new_day, screen
from tests.web.pseudo import PSEUDO
from tests.web.sending import Tab, after
from tests.web.test_language import NAME, untranslated
from umbo.clinic.screening.places import places_of
from umbo.language import translated_by


def send(room, day, text, **choices):
    files = {"file": ("2B.csv", text.encode())}
    return room.post(f"/screening/{day.id}/import", data={"choices": json.dumps(choices)}, files=files)


def test_nothing_is_stored_until_the_list_is_settled_and_accepted(room, records):
    day, _ = new_day(records)
    text = "Name,DOB\nAna,04/03/2019\nClass 2C,\nBea,05/03/2019\n"
    assert "Which day is 04/03/2019?" in after(send(room, day, text, store=True))["html"]
    assert "Born 3 Apr 2019" in after(send(room, day, text, order="mdy"))["html"]
    assert send(room, day, "1,2\n3,4\n").json()["problem"].startswith("2B.csv: no names")
    assert records.patients.search("") == []
    after(send(room, day, text, order="dmy", ticked={"4": False}, store=True))
    assert [(one.name, str(one.birth_date)) for one in records.patients.search("")] == [("Ana", "2019-03-04")]


def test_saving_and_discarding_lead_back_to_the_list(room, records):
    day, (ana, bea) = new_day(records, child("Ana"), child("Bea"))

    def tab(patient_id):
        opened = after(room.post(f"/screening/{day.id}/children/{patient_id}/start"))["go"]
        return Tab(room, records.visits.get(opened.split("/")[2]))

    first = tab(ana)
    for sent in (first.save(examiner="A. Nurse"), first.enter()):  # the second, as after a lost answer
        assert after(sent)["go"] == f"/screening/{day.id}?after={ana}"
    assert after(tab(ana).save(note="Corrected", by="D"))["go"] == f"/visits/{first.visit}"
    assert after(room.post("/room/discard", json=tab(bea).reference))["go"] == f"/screening/{day.id}"
    assert not places_of(records, day)[1].is_begun


def test_a_name_stays_text_in_the_pages_and_the_spreadsheet(room, records):
    day, ids = new_day(records, child("Ana", group="2B"), child("=<i>1+1", group="@<i>"), name="<i>")
    screen(records, day, ids[0])
    screen(records, day, ids[1], "wax")
    for url in ("", f"/{day.id}", f"/{day.id}/register"):
        assert "<i>" not in room.get(f"/screening{url}").raise_for_status().text
    for query, names in {"": ["'=<i>1+1", "Ana"], "?referrals=true": ["'=<i>1+1"], "?group=2B": ["Ana"]}.items():
        table = room.get(f"/screening/{day.id}/register.csv{query}").content.decode("utf-8-sig")
        assert [row["Patient"] for row in csv.DictReader(table.splitlines())] == names
        slips = room.get(f"/screening/{day.id}/slips.pdf{query}").content
        assert slips.count(b"/Type /Page\n") == len(names)


@translated_by(PSEUDO)
def test_every_screening_page_is_translated(room, records):
    children = [child(f"{NAME} {letter}", years=7) for letter in "ΘΛΓΔ"]
    day, ids = new_day(records, *children, name=NAME)
    visit = screen(records, day, ids[0], "effusion", red_flags=["vertigo"])
    url = f"/screening/{day.id}"
    room.post(f"{url}/children/{ids[1]}/absence", json={"is_absent": True})
    begun = after(room.post(f"{url}/children/{ids[2]}/start"))["go"]
    text = f"Name,DOB,Age,Sex,Language,Ω\n{NAME},04/03/2019,7,F,es,1\n{NAME} Λ,9,,,,\n{NAME} Γ,,,,,\n,,1,,,\n"
    urls = ["/screening", url, f"{url}/import", f"{url}/register", f"{url}/register?referrals=true", begun]
    pages = [room.get(each).raise_for_status().text for each in (*urls, f"/visits/{visit.id}")]
    pages += [after(send(room, day, text, order="dmy"))["html"]]
    pages += [after(room.post(f"{url}/children", json={"name": f"{NAME} Λ"}))["html"]]
    assert set().union(*map(untranslated, pages)) == set()


def test_only_the_computer_itself_chooses_the_camera_folder(room_app, room, tmp_path):
    (folder := tmp_path / "camera").mkdir()
    phone = TestClient(room_app, "https://testserver")
    assert "Only the computer" in phone.post("/camera-folder", json={"folder": str(folder)}).json()["problem"]
    assert room_app.state.clinic.camera_folder.path is None
    after(room.post("/camera-folder", json={"folder": str(folder)}))
    assert 'id="watch-folder"' in room.get("/").text
