import shutil
import subprocess
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image

from tests.clinic.records.clinic import answer, capture, enter_ear, saved_visit, start
from tests.web.pseudo import PSEUDO, latin_words
from umbo.clinic.export import slip
from umbo.clinic.export.slip import slips_pdf
from umbo.clinic.records import Person, RecordError
from umbo.core.tympanometry.entry import parse_entry
from umbo.language import format_date, speaking, translated_by
from umbo.vocabulary import Condition, RedFlag, Symptom

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext and pdftoppm, from Poppler")


def pages(*visits):
    content = slips_pdf([(visit, "2") for visit in visits])
    done = subprocess.run(["pdftotext", "-raw", "-", "-"], input=content, capture_output=True, check=True)
    return [" ".join(page.split()) for page in done.stdout.decode().split("\f")[:-1]]


def test_a_condition_is_named_only_once_it_is_confirmed(store):
    suggested, entered = saved_visit(store, diagnosis=()), saved_visit(store, red_flags=["vertigo"])
    confirmed = saved_visit(store, confirmer="Dr Example")
    first, second, third = (page.lower() for page in pages(suggested, entered, confirmed))
    for page in (first, second):
        assert [word for word in ("wax", "perforation", "hole") if word in page] == []
        assert "yet to confirm" in page
    assert "see a clinician within 30 days" in first
    assert "get a medical assessment today" in second
    due = format_date(confirmed.started_at + timedelta(60), long=True).lower()
    assert all(words in third for words in ("perforation", "a hole in the eardrum", f"by {due}", "stiff neck"))
    assert "wax" not in third


def test_what_both_ears_ask_for_is_said_once(store):
    visit = answer(store, saved_visit(store, diagnosis=["effusion"]), "right", "tympanosclerosis", by="D")
    visit = enter_ear(store, visit, "right", by="D", tympanogram=parse_entry("B, ECV 0.8"))
    (page,) = pages(store.visits.confirm(visit.id, version=visit.version, by="D"))
    said = ("Check again in 90 days", "usually clears by itself", "The tympanogram is flat")
    assert [page.count(words) for words in said] == [1, 1, 1]


def test_each_slip_is_in_its_patients_language(store):
    visits = [saved_visit(store, Person(name="Ada", language=code)) for code in ("es", None, "fr")]
    for code, page in zip(("es", "en", "fr"), pages(*visits), strict=True):
        with speaking(code):
            assert format_date(visits[0].started_at, long=True) in page


def test_the_longest_slip_keeps_to_its_page_and_to_the_catalogue(store):
    person = Person(name="Ολυμπία " * 24)
    visit = saved_visit(store, person, red_flags=list(RedFlag), symptoms=list(Symptom))
    for side in ("right", "left"):
        visit = answer(store, capture(store, visit, side, by="Δ"), side, *list(Condition)[1:], by="Δ")
    visit = store.visits.confirm(visit.id, version=visit.version, by="Δ")
    with translated_by(PSEUDO):
        (page,) = pages(visit)
        assert all(PSEUDO.gettext(sign) in page for sign in slip._SIGNS.values())
    assert (latin_words(page), set(slip._SIGNS)) == (set(), set(RedFlag))


def test_the_left_ear_stands_on_the_right_and_is_not_mirrored(store, tmp_path):
    content = slips_pdf([(saved_visit(store), "")])
    subprocess.run(["pdftoppm", "-r", "30", "-png", "-singlefile", "-", tmp_path / "slip"], input=content, check=True)
    pixels = np.asarray(Image.open(tmp_path / "slip.png"), int)
    red, blue = (np.nonzero(abs(pixels - colour).sum(2) < 30)[1].mean() for colour in ((220, 60, 40), (40, 60, 220)))
    assert pixels.shape[1] / 2 < red < blue


def test_a_draft_has_no_slip(store):
    with pytest.raises(RecordError, match="Save the visit"):
        slips_pdf([(start(store), "")])
