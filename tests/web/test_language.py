"""Under a translation that leaves no Latin letter, any Latin word has gone round the catalogue."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from io import BytesIO
from urllib.parse import urlencode

import pydicom
import pytest
from babel.messages.extract import extract_from_dir
from starlette.requests import HTTPConnection

from tests.clinic.records.clinic import answer, capture, enter, enter_ear, overruled, rearrange, saved_visit, start
from tests.predictions import prediction, segment
from tests.web.pseudo import PSEUDO, latin_words
from umbo.clinic.export.dicom import dicom_files
from umbo.clinic.export.fhir import fhir_bundle
from umbo.clinic.export.letter import letter_pdf
from umbo.clinic.export.note import paste_note
from umbo.clinic.export.pdf import report_pdf
from umbo.clinic.records import Person
from umbo.core.tympanometry.entry import parse_entry
from umbo.language import translated_by
from umbo.web.access import Refusal, refuse
from umbo.web.rendering import SCRIPTS

NAME = "Ολυμπία"


class Shown(HTMLParser):
    """What a page shows or reads aloud, but for commands, addresses and the languages' own names."""

    def __init__(self, html):
        super().__init__()
        self.texts, self._tag, self._kept_until = [], None, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self._kept_until = self._kept_until or (tag if ("translate", "no") in attributes else None)
        self.texts += [value for name, value in attributes if name in ("alt", "aria-label", "title", "placeholder")]

    def handle_endtag(self, tag):
        self._tag = None
        self._kept_until = None if tag == self._kept_until else self._kept_until

    def handle_data(self, text):
        if self._tag not in ("script", "style", "code") and not self._kept_until:
            self.texts.append(text)


def untranslated(html):
    return latin_words(" ".join(Shown(html).texts))


@pytest.fixture(autouse=True)
def translated():
    with translated_by(PSEUDO):
        yield


@pytest.fixture
def visits(records):
    """A draft with its reading hidden, an amended visit with a bit of everything, and a confirmed one."""
    person = Person(name=NAME, identifier="17", birth_date="2019-03-04", sex="female")
    full = saved_visit(records, person, red_flags=["vertigo"], symptoms=["fever"], note=NAME)
    for seen in (prediction(obstacle="dark"), prediction(segment(normal=0.95)), prediction(segment(effusion=0.6))):
        full = capture(records, full, "right", by=NAME, seen=seen)
    full = answer(records, full, "right", "wax", by=NAME, drum_not_seen=True, mobility="reduced", air_fluid_level=True)
    full = enter_ear(records, full, "right", by=NAME, tympanogram=parse_entry("C, -220 daPa, 0.5 mL, ECV 0.9"))
    full = enter_ear(
        records, full, "right", by=NAME, hearing={"thresholds_db": dict.fromkeys((500, 1000, 2000, 4000), 30)}
    )
    full = enter(records, full, by=NAME, symptom_days=3, answers={"severe": True})
    full = overruled(records, full, "specialist", 5, by=NAME, reason=NAME)
    confirmed = saved_visit(records, patient=full.patient, confirmer=NAME)
    records.change_settings(hide_reading=True)
    return capture(records, start(records)), full, confirmed


def test_every_page_is_translated(room, visits):
    urls = ["/", "/visits", "/visits?stage=draft", "/visits?stage=confirmed&offset=30", "/patients", "/settings"]
    urls += ["/due", "/due?show=closed", f"/protocol?{urlencode({'version': visits[1].plan.protocol})}"]
    urls += ["/none", "/visits/none", f"/patients/{visits[1].patient.id}"]
    urls += [f"/visits/{visit.id}{page}" for visit in visits for page in ("", "/examine")]
    pages = {url: room.get(url, headers={"Accept": "text/html"}).text for url in urls}
    for search in ({"query": NAME}, {"query": NAME, "to_choose": True}, {"query": "999"}):
        pages[str(search)] = room.post("/patients/search", json=search).json()["html"]
    pages["pairing"] = room.post("/settings/pairing").json()["html"]
    assert {url: words for url, html in pages.items() if (words := untranslated(html))} == {}


def test_merges_moved_visits_and_withdrawn_captures_are_translated(room, records, visits):
    _, full, moved = visits
    kept = full.patient.id
    merged, undone = (records.patients.add(Person(name=NAME, birth_date="2019-03-04")).id for _ in range(2))
    for duplicate in (merged, undone):
        records.merges.merge(duplicate, into=kept, by=NAME)
    records.merges.undo(undone, into=kept, by=NAME)
    enter(records, moved, by=NAME, patient_id=undone)
    rearrange(records, full, removed=[full.captures[0].id], by=NAME)
    urls = [f"/patients/{kept}{page}" for page in ("", "/merge", f"/merge/{undone}", f"/merge/{kept}")]
    pages = {url: room.get(url).raise_for_status().text for url in (*urls, f"/visits/{full.id}")}
    assert {url: words for url, html in pages.items() if (words := untranslated(html))} == {}


@pytest.mark.parametrize("refusal", Refusal)
def test_refusals_are_translated(refusal):
    browser = HTTPConnection({"type": "http", "headers": [(b"accept", b"text/html")]})
    assert untranslated(refuse(browser, refusal).body.decode()) == set()


def test_the_note_is_translated(visits):
    assert latin_words(" ".join(map(paste_note, visits))) == set()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_the_report_and_the_letter_are_translated(records, visits):
    for pdf in (*map(report_pdf, visits), letter_pdf(visits[2], records.visits.earlier(visits[2]))):
        printed = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
        assert NAME in printed.stdout.decode() or PSEUDO.gettext("DRAFT") in printed.stdout.decode()
        assert latin_words(printed.stdout.decode()) == set()


def test_the_prose_in_fhir_is_translated(visits):
    bundles = json.dumps([fhir_bundle(visit) for visit in visits[1:]], ensure_ascii=False)
    prose = re.findall(r'"(?:text|valueString|conclusion|comment|name)": "([^"]*)"', bundles)
    assert len(prose) > 30
    assert latin_words(" ".join(prose)) == set()


def test_the_prose_in_dicom_is_translated_and_still_fits(visits):
    for _, content in dicom_files(visits[1]):
        image = pydicom.dcmread(BytesIO(content))
        assert latin_words(f"{image.StudyDescription} {image.SeriesDescription} {image.ImageComments}") == set()
        assert len(image.StudyDescription.encode()) <= 64


def test_a_page_carries_every_message_that_babel_finds_in_the_scripts(room):
    extracted = {message for _, _, message, *_ in extract_from_dir(SCRIPTS, [("**.js", "javascript")])}
    carried = json.loads(re.search(r'id="catalogue">(.*?)</script>', room.get("/").text)[1])
    assert "Capture now" in extracted
    assert carried == {message: PSEUDO.gettext(message) for message in extracted}
