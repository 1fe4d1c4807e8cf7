import re
from html import unescape

import pytest

from tests.clinic.records.clinic import dated
from tests.web.sending import Tab, after
from umbo.clinic.records import Person
from umbo.core.protocol import default_text

NORMAL, INFECTED = ({"findings": {"conditions": [name]}} for name in ("normal", "acute_otitis_media"))
CHILD = {"new_patient": {"name": "Ada", "birth_date": "2019-03-04", "language": "es"}, "examiner": "N"}


def asked(answer):
    return set(re.findall(r'id="asks-(\w+)" data-live data-asked', answer["html"]))


def test_a_question_is_asked_only_when_its_answer_could_change_the_step(room, records):
    tab = Tab(room)
    assert asked(after(tab.enter(right=NORMAL, left=NORMAL))) == set()
    assert asked(after(tab.enter(left=INFECTED, symptoms=["ear_pain"], confirm=True))) == {"age", "days", "severe"}
    assert {"days", "severe"} == asked(after(tab.enter(**CHILD)))
    html = after(tab.enter(duration={"days": "1"}, answers={"severe": "no", "mass": ""}))["html"]
    assert ("Check again in 2 to 3 days" in html, "See a clinician" in html) == (True, False)
    after(tab.save())
    visit = records.visits.get(tab.visit)
    assert (visit.entries.symptom_days, visit.entries.answers, visit.patient.language) == (1, {"severe": False}, "es")
    assert [step.rule for step in visit.steps] == ["acute_otitis_media"]


@pytest.mark.parametrize(
    ("entered", "form", "cause"),
    [
        ({"left": {"hearing": {"1000": "2o"}}}, "left.hearing", "1000 Hz"),
        ({"left": {"hearing": {"500": "125"}}}, "left.hearing", "500 Hz"),
        ({"duration": {"days": "long"}}, "duration", '"long" is not a length of time'),
        ({"overrule": {"action": "recheck", "within_days": "-1", "by": "D", "reason": "R"}}, "overrule", "days"),
        ({"overrule": {"action": "none", "by": "D", "reason": " "}}, "overrule", "why"),
    ],
)
def test_a_faulty_entry_names_its_cause_and_holds_up_saving_but_not_a_red_flag(room, entered, form, cause):
    tab = Tab(room)
    answer = after(tab.enter(**CHILD, **entered, red_flags=["vertigo"]))
    assert (list(answer["problems"]), cause in answer["problems"][form]) == ([form], True)
    assert "Get a medical assessment today" in answer["html"]
    assert tab.save().status_code == 422


def test_thresholds_are_read_as_people_type_them_and_outrank_a_ticked_pass(room, records):
    tab = Tab(room)
    typed = {"screen": "pass", "250": "", "500": "\N{MINUS SIGN}5", "1000": " ३५ "}
    after(tab.save(**CHILD, left=NORMAL | {"hearing": typed}, right=NORMAL | {"hearing": {"screen": ""}}))
    right, left = records.visits.get(tab.visit).ears
    assert (right.hearing, left.hearing.thresholds_db, left.steps[0].rule) == (
        None,
        {500: -5, 1000: 35},
        "hearing_failed",
    )


def test_due_pages_through_who_is_waiting_and_leads_only_to_its_own_pages(room, records):
    for days_ago in range(31):
        dated(
            records,
            days_ago,
            records.patients.add(Person(name=f"<{days_ago}>")),
            left=["attic_retraction"],
            right=["normal"],
        )
    first, second = (unescape(room.get(url).text) for url in ("/due", "/due?offset=30"))
    assert re.findall(r'patients/\w+"><bdi><(\d+)>', first + second) == [str(days) for days in range(30, -1, -1)]
    assert ("16 days overdue" in first, "Overdue: 16" in first, "<30>" in room.get("/due").text) == (True, True, False)
    (last,) = records.follow_ups.waiting(offset=30)
    said = {"outcome": "done", "by": "N"}
    for wrong in ({"back": "//example.org"}, {"outcome": None}, {"outcome": "later_visit"}):
        assert room.post(f"/due/{last.id}/close", json=said | wrong).status_code == 422
    back = after(room.post(f"/due/{last.id}/close", json=said | {"back": "/due?show=waiting&offset=30"}))["go"]
    assert "16 days overdue" in room.get(back).text


def test_an_edited_protocol_is_checked_loaded_approved_and_left_again(room, records):
    def load(content):
        return room.post("/protocol/file", files={"file": ("ours.toml", content)})

    bundled = {"version": records.protocols.get().version}
    text = room.get("/protocol/file", params=bundled).text
    assert text == default_text()
    assert "ours.toml" in load(text.replace('id = "tube"', 'id = "red_flag"').encode()).json()["problem"]
    after(load(text.replace('"Umbo default"', '"A&B #1 <b>"').replace("\n", "\r\n").encode("utf-8-sig")))
    ours = records.protocols.get().version
    assert (ours.startswith("A&B #1 <b> 1"), dated(records, 0, left=["tube"]).plan.protocol) == (True, ours)
    after(room.post("/protocol/approve", json={"version": ours, "by": "Dr Chief"}))
    after(room.post("/protocol/use", json=bundled))
    settings = room.get("/settings").text
    assert ("No clinician has approved" in settings, "<b>" in settings) == (True, False)
    other = re.findall(r'href="(/protocol\?[^"]*)"', settings)[-1]
    assert [words in room.get(unescape(other)).text for words in ("Approved by Dr Chief", "AAP 2013")] == [True, True]
