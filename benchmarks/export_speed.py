"""A visit in each format, and all the records as research data and as a backup."""

import json
from base64 import b64encode
from functools import partial
from io import BytesIO
from zipfile import ZipFile

from fpdf import FPDF
from PIL import Image

from benchmarks import inputs
from benchmarks.interfaces import clinic, compare, heading, python_command, scratch, umbo_command
from benchmarks.measure import LARGE
from tests.clinic.records.clinic import answer, capture, saved_visit
from tests.clinic.records.keys import key_in_force
from umbo.clinic.export.dicom import dicom_zip
from umbo.clinic.export.fhir import fhir_json
from umbo.clinic.export.note import paste_note
from umbo.clinic.export.pdf import report_pdf
from umbo.clinic.export.research import export_research
from umbo.clinic.records.backup import back_up, restore
from umbo.io.media import decode_picture
from umbo.parallel import in_order

VISITS = 1000 if LARGE else 50


def exports():
    pixels = decode_picture(inputs.large_photo().read_bytes()).rgb(1280)
    with clinic() as (client, store), scratch() as new:
        _one_visit(client, store, pixels)
        for number in range(VISITS):
            pixels[:8, :24] = number % 256, number // 256 * 60, 0  # equal pictures might be stored once
            saved_visit(store, confirmer="Dr B", research_consent=True, taken={"pixels": pixels})
        _all_visits(client, store, new)


def _one_visit(client, store, pixels):
    taken = {"pixels": pixels, "frames": 4}
    visit = capture(store, saved_visit(store, taken=taken), "right", by="D", **taken)
    visit = answer(store, visit, "right", "wax", by="D")
    best = [made.pictures[0] for made in visit.captures]
    formats = {
        "PDF": (report_pdf, "report.pdf", "a page of the two JPEGs, with no text", partial(_bare_pdf, best)),
        "Note": (paste_note, "note.txt", "loading the visit", partial(store.visits.get, visit.id)),
        "FHIR": (fhir_json, "fhir.json", "the two JPEGs as JSON", partial(_as_json, best)),
        "DICOM": (dicom_zip, "dicom.zip", "zipping the two JPEGs", lambda: _zip(BytesIO(), best)),
    }
    heading("A two-ear visit as")
    for name, (write, ending, what, floor) in formats.items():
        compare(
            name,
            what,
            python=lambda write=write: write(store.visits.get(visit.id)),
            beside=floor,
            http=lambda ending=ending: client.get(f"/visits/{visit.id}/{ending}").raise_for_status(),
        )


def _all_visits(client, store, new):
    pictures = [visit.captures[0].pictures[0] for visit in store.visits.each() if visit.entries.research_consent]
    files = [store.folder / "records.sqlite", *(store.folder / "media").rglob("*.jpg")]
    archive = back_up(store, new(".zip")).path
    heading(f"{VISITS:,} visits")
    compare(
        "Export for research",
        "decoding and encoding each picture",
        python=lambda: export_research(store, new()),
        beside=lambda: list(in_order(_encode_again, pictures)),
        http=lambda: client.post("/research.zip").raise_for_status(),
        shell=umbo_command("export", new, "--data", store.folder),
    )
    compare(
        "Back up",
        "zipping the files, with no sync",
        python=lambda: back_up(store, new(".zip")),
        beside=lambda: _zip(new(), files),
        shell=umbo_command("backup", partial(new, ".zip"), "--data", store.folder),
    )
    compare(
        "Restore",
        "unzipping, with no check or sync",
        python=lambda: restore(archive, new()),
        beside=lambda: _unzip(archive, new()),
        shell=umbo_command("restore", archive, "--data", new),
        shell_beside=lambda: python_command("-m", "zipfile", "-e", archive, new())(),
    )
    key_in_force(store)
    compare(
        "Back up, sealed",
        "zipping the files, with no seal, check or sync",
        python=lambda: back_up(store, new(".age")),
        beside=lambda: _zip(new(), files),
        shell=umbo_command("backup", partial(new, ".age"), "--data", store.folder),
    )


def _bare_pdf(pictures):
    document = FPDF()
    document.add_page()
    for picture in pictures:
        document.image(picture, w=90)
    return document.output()


def _as_json(pictures):
    return json.dumps([b64encode(picture.read_bytes()).decode() for picture in pictures])


def _encode_again(picture):
    with Image.open(picture) as image:
        image.save(BytesIO(), "JPEG", quality=95)


def _zip(target, files):
    with ZipFile(target, "w") as archive:
        for number, file in enumerate(files):
            archive.write(file, str(number))


def _unzip(archive, folder):
    with ZipFile(archive) as opened:
        opened.extractall(folder)
