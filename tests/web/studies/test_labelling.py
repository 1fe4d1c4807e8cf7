import pytest

from tests.research.studies.sets import says, synthetic_set
from tests.web.labelling import FORM, Labelling, action_of
from umbo.clinic.records.rows import delete_study_cases
from umbo.clinic.records.schema import study_cases
from umbo.io.tables import read_table


@pytest.fixture
def made(records):
    return synthetic_set(records, [{"label": "cholesteatoma", "model": says("acute_otitis_media")}] * 4)


@pytest.fixture
def ids(made):
    return sorted(case.id for case in made[1])


@pytest.fixture
def job(room, records, made):
    return Labelling.start(room, records, made[0])


@pytest.fixture
def disputed(job, ids):
    """The first case is agreed. The second differs in a feature, and the others in the diagnosis."""
    bulging, neutral = ({"diagnosis": "effusion", "position": name} for name in ("bulging", "neutral"))
    job.label_all("Ann", dict(zip(ids, ["wax", bulging, "normal", None], strict=True)))
    job.label_all("Bo", dict(zip(ids, ["wax", neutral, "effusion", "wax"], strict=True)))
    return job


def exported(job, folder):
    return sorted(
        (row.text("label"), row.text("consensus"))
        for row in read_table(job.download("manifest.csv", folder), required=[]).rows
    )


def test_a_labellers_screens_tell_nothing_of_others_the_reference_or_the_model(job, ids):
    job.answer("Bo", ids[0], "wax")
    screens = lambda: [job.screen("Bo"), job.act("Bo", ids[0]), job.act("Bo", "all")]  # noqa: E731
    before = screens()
    job.label_all("Ann", dict.fromkeys(ids, "effusion"))
    job.act(None, f"drop:{ids[0]}")
    assert screens() == before
    assert not [word for word in ("holesteatoma", "secret-name", "cute_otitis", "cute otitis") if word in str(before)]


def test_going_back_shows_the_earlier_answer_and_replaces_it(job, ids, tmp_path):
    job.answer("Ann", ids[0], "normal", tube="yes")
    third = job.answer("Ann", ids[1], "wax")
    first = job.act("Ann", action_of(job.act("Ann", action_of(third, "Back")), "Back"))
    assert "Case 1 of 4" in first["html"]
    assert first["html"].count(" checked>") == 2
    assert job.answer("Ann", ids[0], "effusion", action_of(first, "Next"))["ticket"] == ids[1]
    assert job.answer("Ann", ids[1], "wax")["ticket"] == ids[2]
    rows = read_table(job.download("answers.csv", tmp_path), required=[]).rows
    assert [(row.text("diagnosis"), row.text("tube")) for row in rows] == [("effusion", "no"), ("wax", "no")]


def test_no_case_is_skipped_and_no_other_sets_case_is_shown(job, ids, records):
    stranger = synthetic_set(records, ["wax"])[1][0].id
    for case in (ids[2], stranger, "é"):
        assert job.act("Ann", case)["ticket"] == job.answer("Ann", case, "wax")["ticket"] == ids[0]
    assert job.answer("Ann", ids[0], "tube") == {"problem": "Choose a diagnosis."}


def test_a_withdrawn_case_leaves_the_queue_and_the_rulings(disputed, ids, records):
    shown = disputed.screen()
    disputed.act(None, f"drop:{ids[2]}")
    with records.database.writing() as connection:
        delete_study_cases(connection, study_cases.c.id.in_(ids[1:3]))
    assert disputed.answer(None, shown["ticket"], "wax")["ticket"].startswith(ids[3])
    assert "All labelled" in disputed.answer("Ann", ids[1], "wax")["html"]
    assert disputed.totals() == {"Agreed": 1, "Disputed": 1}


def test_disputes_stay_out_of_the_manifest_until_they_are_settled(disputed, ids, tmp_path):
    assert disputed.totals() == {"Agreed": 1, "Disputed": 3}
    assert exported(disputed, tmp_path) == [("wax", "agreed")]
    screen = disputed.act(None, action_of(disputed.screen(), "Drop"))
    assert " checked>" not in screen["html"]
    screen = disputed.answer(None, screen["ticket"], "normal")
    assert "No disagreement is open" in disputed.answer(None, screen["ticket"], None)["html"]
    assert disputed.totals() == {"Agreed": 1, "Settled": 2, "Dropped": 1}
    assert exported(disputed, tmp_path) == [("normal", "settled"), ("wax", "agreed")]
    disputed.answer("Ann", ids[2], "wax")
    disputed.act(None, f"reopen:{ids[1]}")
    assert disputed.totals() == {"Agreed": 1, "Settled": 1, "Disputed": 2}


def test_rulings_on_all_disputes_leave_the_kappa_as_it_was(disputed, room, tmp_path):
    # Two of four agree. Chance is 1/4 x 2/4 for wax and as much for effusion, so kappa is (1/2 - 1/4) / (3/4).
    kappa = "<strong>0.33</strong>"
    assert kappa in room.get(disputed.page).text
    assert room.post(f"{disputed.page}/all/keep").json()["notice"] == "1 case is settled."
    assert room.post(f"{disputed.page}/all/drop").json()["notice"] == "2 cases are dropped."
    assert kappa in room.get(disputed.page).text
    assert exported(disputed, tmp_path) == [("effusion", "settled"), ("wax", "agreed")]
    assert {row.text("position") for row in read_table(tmp_path / "manifest.csv", required=[]).rows} == {""}
    room.post(f"{disputed.page}/all/reopen")
    assert disputed.totals() == {"Agreed": 1, "Settled": 1, "Disputed": 2}


def test_cases_wait_for_a_third_labeller_until_their_link_is_revoked(disputed, room):
    room.post(f"/studies/projects/{disputed.project.id}/participants", json={"names": "Cy"})
    assert disputed.totals() == {"Waiting": 4}
    assert "at least two labellers" in room.post(f"{disputed.page}/manifest.csv").json()["problem"]
    room.post(f"/studies/participants/{disputed.people['Cy'].id}/revoke")
    assert disputed.totals() == {"Agreed": 1, "Disputed": 3}


def test_typed_names_become_identifiers_once(room, records, made):
    job = Labelling.start(
        room, records, made[0], own_diagnoses="Cerumen; AOM, None,no AOM, No-AOM,", own_findings="Grommet, Glue"
    )
    assert job.project.question.diagnoses == ("normal", "wax", "acute_otitis_media", "effusion", "no_aom", "none")
    assert job.project.question.findings == ("tube", "glue")


def test_diagnoses_that_differ_by_a_sign_are_both_asked(room, records, made):
    job = Labelling.start(room, records, made[0], diagnoses=["wax"], own_diagnoses="Hole <50%, Hole >50%")
    assert job.project.question.diagnoses == ("wax", "hole_<50%", "hole_>50%")


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"diagnoses": ["wax"]}, "from 2 to 40 diagnoses"),
        ({"own_diagnoses": "Unknown"}, "as an empty cell"),
        ({"own_findings": "Patient ID"}, "Rename that finding"),
        ({"own_findings": "Hole <50%, Hole >50%"}, "Put the difference in words"),
        ({"labellers": "Ann\nann"}, "twice"),
    ],
)
def test_a_question_that_cannot_work_is_refused_whole(room, made, changes, problem):
    assert problem in room.post("/studies/labelling/new", json=FORM | {"set_id": made[0]} | changes).json()["problem"]
    assert "/studies/labelling/" not in room.get("/studies").text.replace("/studies/labelling/new", "")
