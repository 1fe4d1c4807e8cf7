import shutil
import subprocess
import unicodedata
from datetime import timedelta
from functools import partial

import numpy as np
import pytest
from PIL import Image

from tests.clinic.records.clinic import capture, dated, enter, enter_ear, marked, saved_visit, start
from umbo.clinic.export.letter import letter_pdf
from umbo.clinic.export.pdf import report_pdf
from umbo.clinic.records import Person
from umbo.core.tympanometry.entry import parse_entry
from umbo.language import format_date, gettext, speaking, translation_notice

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext and pdftoppm, from Poppler")


def _pages(visit, printed=report_pdf):
    done = subprocess.run(["pdftotext", "-raw", "-", "-"], input=printed(visit), capture_output=True, check=True)
    assert done.stderr == b""
    return [" ".join(page.split()) for page in done.stdout.decode().split("\f")[:-1]]


def _drawn(visit, tmp_path):
    command = ["pdftoppm", "-r", "60", "-singlefile", "-", str(tmp_path / "page")]
    subprocess.run(command, input=report_pdf(visit), check=True)
    with Image.open(tmp_path / "page.ppm") as page:
        return np.array(page, int)


def test_the_report_says_it_all_in_order(visit):
    text = " ".join(_pages(visit))
    in_order = ["Needs same-day", "UNCONFIRMED", "Zoë Example", "Retraction", "Perforation", "a hole in the eardrum"]
    in_order += ["Type C", "SUGGESTION, NOT A DIAGNOSIS Wax", "Fever", "<b>1</b> **2** {nb}", "Amended on"]
    places = [text.index(words) for words in in_order]
    assert (places[0], places) == (0, sorted(places))
    assert "Earwax is in the way" not in text


def test_every_page_of_a_long_report_has_the_flag_the_name_and_the_standing(store, visit):
    pages = _pages(enter(store, visit, by="N", note="word " * 1500 + "x" * 300 + " end"))
    assert len(pages) > 2
    assert all(page.startswith("Needs same-day") and "Zoë Example" in page and "unconfirmed" in page for page in pages)


def test_the_plain_words_are_in_the_patient_s_language_and_name_no_suggestion(store):
    visit = saved_visit(store, Person(name="Ada", language="fr"), diagnosis=[])
    text, due_on = " ".join(_pages(visit)), visit.started_at.date() + timedelta(30)
    with speaking("fr"):
        title, french_date = gettext("In plain words, for the patient or parent").upper(), format_date(due_on)
        plain_words = text[text.index(title) : text.index(translation_notice())]
        assert (french_date in plain_words, gettext("wax") in plain_words.lower()) == (True, False)
    assert f"See a clinician within 30 days (by {format_date(due_on)})" in text[: text.index(title)]


def test_the_letter_has_the_reason_the_tests_and_the_course_in_order(store):
    patient = dated(store, 200, left=["acute_otitis_media"]).patient
    dated(store, 100, patient, left=["effusion"], hearing={"screen": "pass"}, confirm=False)
    visit = capture(
        store, saved_visit(store, patient=patient, diagnosis=["effusion"]), "right", by="N", pixels=marked()[:, ::-1]
    )
    visit = enter_ear(store, visit, "left", by="N", tympanogram=parse_entry("B"), hearing={"thresholds_db": {1000: 40}})
    printed = partial(letter_pdf, earlier=store.visits.earlier(visit))
    text = " ".join(_pages(visit, printed))
    in_order = [
        "UNCONFIRMED",
        "Referral letter",
        "within 30 days",
        "lasted three months",
        "NOT A DIAGNOSIS Wax",
        "Type B",
    ]
    in_order += ["Hearing not passed", "8000 Hz", "Left ear: acute otitis media", "Hearing passed"]
    places = [text.index(words) for words in in_order]
    assert (places, text.count("NOT A DIAGNOSIS")) == (sorted(places), 1)
    assert printed(visit).count(b"/DCTDecode") == 2


def test_an_empty_draft_prints_as_one(store):
    (page,) = _pages(start(store))
    assert page.startswith("DRAFT")
    assert page.count("Not examined") == 2


@pytest.mark.parametrize(
    "name",
    [
        "Nguyễn Łęcka",
        "Сергей Ёлкин",
        "محمد علي",
        "王小明 さくら 김민수",
        "שרה",
        "Արամ",
        "ნინო",
        "Ελένη",
        "สมชาย",
        "कमल",
    ],
)
def test_a_name_prints_in_its_own_letters(store, name):
    (page,) = _pages(saved_visit(store, Person(name=name)))
    assert "[U+" not in page
    assert set(name) <= set(unicodedata.normalize("NFKC", page))


def test_letters_of_a_fallback_font_leave_their_own_ink(store, tmp_path):
    visit = saved_visit(store)
    pages = [
        _drawn(visit.model_copy(update={"patient": visit.patient.model_copy(update={"name": name})}), tmp_path)
        for name in ("王", "明", "م")
    ]
    assert all((pages[at] < pages[at - 1] - 60).sum() > 10 for at in range(3))


def test_a_letter_that_no_font_has_prints_as_its_code(store):
    assert "[U+20BB7]田" in _pages(saved_visit(store, Person(name="\U00020bb7田")))[0].replace(" ", "")


def test_the_left_ear_stands_on_the_right_and_is_not_mirrored(store, tmp_path):
    page = _drawn(saved_visit(store), tmp_path)
    red, blue = (np.nonzero(abs(page - colour).max(axis=2) < 12)[1] for colour in ((220, 60, 40), (40, 60, 220)))
    assert page.shape[1] / 2 < red.mean() < blue.mean()


def test_amended_since_is_said_only_of_a_change_after_the_confirmation(store, visit):
    visit = store.visits.confirm(visit.id, version=visit.version, by="D")
    assert "Amended since" not in _pages(visit)[0]
    assert "Amended since" in _pages(enter(store, visit, by="D", note="Later"))[0]
