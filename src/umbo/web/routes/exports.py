"""A visit's pictures, plots and exports, and the export for research."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, PlainTextResponse, StreamingResponse

from umbo.clinic.people import Deed
from umbo.clinic.records import NotFoundError
from umbo.clinic.records.errors import reporting
from umbo.clinic.records.rules import capture_in
from umbo.core.pipeline.outline import draw_outline
from umbo.io.media import decode_picture
from umbo.io.media.encoding import as_jpeg
from umbo.language import gettext
from umbo.vocabulary import Side
from umbo.web.acting import TheActor
from umbo.web.clinic import TheClinic
from umbo.web.rendering import download, render

router = APIRouter()

_CHUNK_BYTES = 1 << 20


@router.get("/style.css")
def style() -> Response:
    return Response(render("style.css"), media_type="text/css")


@router.get("/captures/{capture_id}/pictures/{number}")
def picture(clinic: TheClinic, capture_id: str, number: int) -> Response:
    pictures = clinic.store.visits.capture(capture_id).pictures
    if not 0 <= number < len(pictures):
        raise NotFoundError(gettext("There is no such picture."))
    return FileResponse(pictures[number], media_type="image/jpeg")


@router.get("/captures/{capture_id}/outlined")
def outlined(clinic: TheClinic, capture_id: str) -> Response:
    visit = clinic.store.visits.holding(capture_id)
    capture = capture_in(visit, capture_id)
    if capture.reading.outline is None or not capture.reading.width or visit.ear(capture.side).reading_hidden:
        raise NotFoundError(gettext("There is no outline to show."))
    pixels = decode_picture(capture.pictures[0].read_bytes()).rgb()
    drawn = draw_outline(pixels, capture.reading.outline, frame_width=capture.reading.width)
    return Response(as_jpeg(drawn), media_type="image/jpeg")


@router.get("/visits/{visit_id}/tympanograms/{side}")
def tympanogram(clinic: TheClinic, visit_id: str, side: Side) -> Response:
    from umbo.core.tympanometry.plot import plot_png

    visit = clinic.store.visits.get(visit_id)
    if (trace := visit.ear(side).tympanogram) is None:
        raise NotFoundError(gettext("This ear has no tympanogram."))
    return Response(plot_png(trace, visit.age_months), media_type="image/png")


@router.get("/visits/{visit_id}/report.pdf")
def report(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.pdf import report_pdf

    visit = clinic.store.visits.get(visit_id)
    content = report_pdf(visit, clinic_name=clinic.store.settings().clinic_name)
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit.id, detail="report.pdf")
    return download(content, "application/pdf", f"{visit.id[:8]}-report.pdf", "inline")


@router.get("/visits/{visit_id}/letter.pdf")
def letter(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.letter import letter_pdf

    visit = clinic.store.visits.get(visit_id)
    content = letter_pdf(visit, clinic.store.visits.earlier(visit), clinic.store.settings().clinic_name)
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit.id, detail="letter.pdf")
    return download(content, "application/pdf", f"{visit.id[:8]}-letter.pdf", "inline")


@router.get("/visits/{visit_id}/slip.pdf")
def slip(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.slip import slips_pdf

    visit = clinic.store.visits.get(visit_id)
    content = slips_pdf([(visit, "")], clinic.store.settings().clinic_name)
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit.id, detail="slip.pdf")
    return download(content, "application/pdf", f"{visit.id[:8]}-slip.pdf", "inline")


@router.get("/visits/{visit_id}/note.txt")
def note(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.note import paste_note

    content = paste_note(clinic.store.visits.get(visit_id))
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit_id, detail="note.txt")
    return PlainTextResponse(content)


@router.get("/visits/{visit_id}/fhir.json")
def fhir(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.fhir import fhir_json

    visit = clinic.store.visits.get(visit_id)
    content = fhir_json(visit, clinic.store.identifier_system())
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit.id, detail="fhir.json")
    return download(content, "application/fhir+json", f"{visit.id[:8]}-fhir.json")


@router.get("/visits/{visit_id}/dicom.zip")
def dicom(clinic: TheClinic, actor: TheActor, visit_id: str) -> Response:
    from umbo.clinic.export.dicom import dicom_zip

    visit = clinic.store.visits.get(visit_id)
    content = dicom_zip(visit, clinic_name=clinic.store.settings().clinic_name)
    clinic.log.add_once(Deed.EXPORTED, actor, visit_id=visit.id, detail="dicom.zip")
    return download(content, "application/zip", f"{visit.id[:8]}-dicom.zip")


@router.post("/research.zip")
def research(clinic: TheClinic, actor: TheActor) -> Response:
    from umbo.clinic.export.research import export_research

    with ExitStack() as stack:
        folder = stack.enter_context(clinic.scratch())
        done = export_research(clinic.store, folder / "cases", actor=actor)
        with reporting():
            (folder / "cases" / "summary.txt").write_text("\n".join(done.summary) + "\n", "utf-8")
            zipped = Path(shutil.make_archive(str(folder / "cases"), "zip", folder / "cases"))
        archive = stack.enter_context(zipped.open("rb"))
        opened = stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with opened:
            yield from iter(lambda: archive.read(_CHUNK_BYTES), b"")

    return StreamingResponse(chunks(), media_type="application/zip")
