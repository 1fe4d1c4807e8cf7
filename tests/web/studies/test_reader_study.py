import io
import json
from zipfile import ZipFile

import pytest

from tests.research.studies.sets import says, synthetic_set
from tests.web.reader_studies import new_reader_study, submission
from umbo.research.studies.participants import participants_of


def _home(records, url):
    with records.database.reading() as connection:
        return f"/take/{participants_of(connection, url.rpartition('/')[2])[0].page_id}/"


def _read(room, home, diagnosis):
    screen, screens = room.post(f"{home}act", json={"action": "begin"}).json(), []
    while screen["ticket"]:
        screens.append(screen["html"])
        screen = room.post(f"{home}answer", json=submission(screen, diagnosis)).json()
    return screens


def test_the_report_counts_what_the_reader_did(room, records):
    cases = [{"label": label, "model": says("wax")} for label in ("wax", "wax", "normal", "effusion")]
    url, _ = new_reader_study(room, records, cases)
    assert room.get(f"{url}/report.html").json()["problem"].startswith("answers.csv")
    _read(room, _home(records, url), "normal")
    _read(room, _home(records, url), "wax")
    with ZipFile(io.BytesIO(room.get(f"{url}/report.zip").content)) as files:
        results = json.loads(files.read("report.json"))
        assert files.read("answers.csv") == room.get(f"{url}/answers.csv").content
    assert [results[key] for key in ("disagreements", "accepted", "corrected", "spoiled")] == [4, 4, 2, 1]


@pytest.mark.parametrize("option", ["shows_probabilities", "shows_outline"])
def test_an_option_adds_to_the_aided_round_alone(room, records, option):
    url, cases = new_reader_study(room, records, ["wax", "normal"], **{option: True})
    unaided, aided = ("".join(_read(room, _home(records, url), "wax")) for _ in range(2))
    signs = {"shows_probabilities": "87%", "shows_outline": cases[0].outlined}
    assert [name for name, sign in signs.items() if sign in unaided] == []
    assert [name for name, sign in signs.items() if sign in aided] == [option]


def test_a_picture_s_headers_do_not_tell_when_it_was_imported(room, records):
    url, cases = new_reader_study(room, records, ["wax", "normal"])
    first, second = (room.get(f"{_home(records, url)}media/{case.picture}") for case in cases)
    assert (first.status_code, first.headers) == (200, second.headers)


def test_cases_that_another_model_read_are_refused(room, records):
    set_id, _ = synthetic_set(records, ["wax", "normal"], model="an-earlier-one")
    refusal = room.post("/studies/trial", json={"name": "S", "set_id": set_id, "quotas": {"wax": 1, "normal": 1}})
    assert "Import them again" in refusal.json()["problem"]
    assert "Draw the cases" not in room.get("/studies/trial/new").raise_for_status().text


def test_a_case_set_goes_only_after_the_study_that_uses_it(room, records):
    url, (case, _) = new_reader_study(room, records, ["wax", "normal"], name="<b>Mine</b>")
    assert "<b>" not in room.get(url).text + room.get("/studies").text + room.get(_home(records, url)).text
    assert "uses these cases" in room.post(f"/studies/sets/{case.set_id}/delete").json()["problem"]
    room.post(f"/studies/projects/{url.rpartition('/')[2]}/delete").raise_for_status()
    room.post(f"/studies/sets/{case.set_id}/delete").raise_for_status()
    assert room.get(url).status_code == 404


@pytest.mark.parametrize("path", ["", "ears", "~nobody-at-all/ears", "/no\x00where", "/" + "x" * 5000])
def test_a_path_that_leads_nowhere_is_refused_at_once(room, path):
    assert "full path" in room.post("/studies/sets", json={"path": path}).json()["problem"]
