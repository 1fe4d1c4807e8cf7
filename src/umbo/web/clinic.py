"""What all routes share: the records, the model that is switched on, and a private place for passing files."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Annotated

import numpy as np
from fastapi import Depends
from starlette.requests import HTTPConnection

from umbo.model.model import Model, load_model
from umbo.model.runtime import on_one_core
from umbo.reading.reader import Reader
from umbo.records import Store
from umbo.records.disk import make_folder, reporting
from umbo.view.quality import QUALITY_SIZE
from umbo.web.jobs import Job, Jobs

_ABANDONED_S = 3600


class Clinic:
    def __init__(self, data: Path, model: Model | None = None) -> None:
        self.given_model = model
        """For this run, in place of the one that the clinic has switched on."""
        self.store = Store(data)
        self.lesson = Job()
        """Learning the clinic's camera. Its result waits until someone switches it on."""
        self.jobs = Jobs()
        self.started_s = time.time()
        self._scratch = self.store.folder / "scratch"
        for leftover in self._scratch.glob("*"):  # from a crash; a younger one may be another server's
            if leftover.stat().st_mtime < time.time() - _ABANDONED_S:
                shutil.rmtree(leftover, ignore_errors=True)

    def reader(self) -> Reader:
        return Reader(self.given_model or load_model(self.store.models.active()))

    def warm_up(self) -> None:
        """Load the network before the first patient has to wait for it."""
        reader, blank = self.reader(), np.zeros((QUALITY_SIZE, QUALITY_SIZE, 3), np.uint8)
        with on_one_core():
            reader.scout.sight(blank)
        reader.model.try_out()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with reporting():
            make_folder(self._scratch)
            # Windows deletes no file that a virus scanner holds. A later start removes it.
            with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
                yield Path(folder)

    @contextmanager
    def on_disk(self, upload: IO[bytes], suffix: str = "") -> Iterator[Path]:
        with self.scratch() as folder:
            path = folder / f"upload{suffix}"
            with path.open("wb") as file:
                shutil.copyfileobj(upload, file)
            yield path


async def _clinic(connection: HTTPConnection) -> Clinic:
    return connection.app.state.clinic


TheClinic = Annotated[Clinic, Depends(_clinic)]
