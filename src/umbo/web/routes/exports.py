"""A visit's exports, and the export for research."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from umbo.records.disk import reporting
from umbo.web.clinic import TheClinic
from umbo.web.downloads import download

router = APIRouter()

_CHUNK_BYTES = 1 << 20


@router.get("/visits/{visit_id}/report.pdf")
def report(clinic: TheClinic, visit_id: str) -> Response:
    from umbo.export.pdf import report_pdf

    visit = clinic.store.visits.get(visit_id)
    content = report_pdf(visit, clinic_name=clinic.store.settings().clinic_name)
    return download(content, "application/pdf", f"{visit.id[:8]}-report.pdf", "inline")


@router.get("/visits/{visit_id}/note.txt")
def note(clinic: TheClinic, visit_id: str) -> Response:
    from umbo.export.note import paste_note

    return PlainTextResponse(paste_note(clinic.store.visits.get(visit_id)))


@router.get("/visits/{visit_id}/fhir.json")
def fhir(clinic: TheClinic, visit_id: str) -> Response:
    from umbo.export.fhir import fhir_json

    visit = clinic.store.visits.get(visit_id)
    return download(fhir_json(visit), "application/fhir+json", f"{visit.id[:8]}-fhir.json")


@router.get("/visits/{visit_id}/dicom.zip")
def dicom(clinic: TheClinic, visit_id: str) -> Response:
    from umbo.export.dicom import dicom_zip

    visit = clinic.store.visits.get(visit_id)
    content = dicom_zip(visit, clinic_name=clinic.store.settings().clinic_name)
    return download(content, "application/zip", f"{visit.id[:8]}-dicom.zip")


@router.post("/research.zip")
def research(clinic: TheClinic) -> Response:
    from umbo.export.research import export_research

    with ExitStack() as stack:
        folder = stack.enter_context(clinic.scratch())
        done = export_research(clinic.store, folder / "cases")
        with reporting():
            (folder / "cases" / "summary.txt").write_text("\n".join(done.summary) + "\n", "utf-8")
            zipped = Path(shutil.make_archive(str(folder / "cases"), "zip", folder / "cases"))
        archive = stack.enter_context(zipped.open("rb"))
        opened = stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with opened:
            yield from iter(lambda: archive.read(_CHUNK_BYTES), b"")

    return StreamingResponse(chunks(), media_type="application/zip")
