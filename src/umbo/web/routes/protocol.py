"""Read, download, load and approve the clinic's protocol."""

from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel

from umbo.core.protocol.file import LARGEST_BYTES
from umbo.language import gettext
from umbo.web.acting import TheActor
from umbo.web.clinic import TheClinic
from umbo.web.rendering import download, go, page

router = APIRouter(prefix="/protocol")


class Choice(BaseModel):
    version: str


class Approval(Choice):
    by: str = ""


@router.get("")
def rules(clinic: TheClinic, version: str = "") -> Response:
    protocols = clinic.store.protocols
    return page(clinic, "protocol.html", shown=protocols.get(version), in_use=protocols.get().version)


@router.get("/file")
def file(clinic: TheClinic, version: str = "") -> Response:
    return download(clinic.store.protocols.get(version).text, "application/toml", "protocol.toml")


@router.post("/file")
def load(clinic: TheClinic, file: UploadFile) -> dict[str, str]:
    return _switched_to(clinic.store.protocols.load(file.file.read(LARGEST_BYTES + 1), file.filename or ""))


@router.post("/use")
def use(clinic: TheClinic, choice: Choice) -> dict[str, str]:
    clinic.store.protocols.use(choice.version)
    return _switched_to(choice.version)


@router.post("/approve")
def approve(clinic: TheClinic, actor: TheActor, approval: Approval) -> dict[str, str]:
    clinic.store.protocols.approve(approval.version, by=actor.or_typed(approval.by).name)
    return go("/settings", gettext("Settings saved."))


def _switched_to(version: str) -> dict[str, str]:
    return go("/settings", gettext("Visits that are saved from now on follow %(version)s.", version=version))
