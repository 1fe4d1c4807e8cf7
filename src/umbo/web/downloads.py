"""Files as responses. A file's name holds no patient data, since a browser keeps a list of them."""

from collections.abc import Callable
from pathlib import Path

from fastapi import Response

from umbo.web.clinic import Clinic


def download(content: bytes | str, media_type: str, name: str, disposition: str = "attachment") -> Response:
    headers = {"Content-Disposition": f'{disposition}; filename="umbo-{name}"'}
    return Response(content, media_type=media_type, headers=headers)


def table_download(clinic: Clinic, name: str, write: Callable[[Path], None]) -> Response:
    with clinic.scratch() as folder:
        write(folder / name)
        return download((folder / name).read_bytes(), "text/csv", name)
