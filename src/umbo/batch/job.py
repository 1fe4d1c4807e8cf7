"""What is done to each ear of a batch, in this process, in another, or on another machine."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from umbo import __version__
from umbo.batch.picture import with_picture, with_plot
from umbo.batch.watchdog import watched
from umbo.errors import UmboError
from umbo.model.file import ModelFile
from umbo.model.model import load_model
from umbo.model.runtime import on_one_core
from umbo.progress import Progress, silently
from umbo.reading.ear import Ear, read_ear
from umbo.reading.reader import Reader, name_of
from umbo.reading.reading import Reading


class Errand(NamedTuple):
    """An ear as it is sent to a worker, whose working folder may be another. Its other columns stay here."""

    ear: Ear
    folders: tuple[Path, ...]
    """Those that hold its files, as far as the sender can see them."""

    @classmethod
    def of(cls, ear: Ear) -> Self:
        paths = tuple(Path(name_of(source)).absolute() for source in ear.sources)
        return cls(replace(ear, sources=paths, extra={}), tuple(filter(os.path.isdir, {path.parent for path in paths})))


@dataclass(frozen=True, slots=True)
class Job:
    model: Path | None
    out: Path | None
    edition: str
    """Names the code and the weights, which decide a reading."""
    timeout_s: float

    def read(self, ear: Ear, progress: Progress = silently) -> Reading:
        reader = self._reader()
        try:
            reading, examination = read_ear(ear, reader, progress)
            if self.out and reading.tympanogram and ear.tympanogram and ear.tympanogram.curve:
                reading = with_plot(reading, ear.tympanogram, self.out)
            return with_picture(reading, examination.best.frame, self.out) if self.out and examination else reading
        except (UmboError, OSError):  # a faulty model or a full disk would fail every ear
            raise
        except Exception as error:
            return ear.failed(f"Umbo failed on this file, through a fault of its own: {error!r}")

    def run(self, errand: Errand) -> Reading:
        """For a worker process, which a hang ends."""
        with on_one_core(), watched(self.timeout_s) as progress:
            for folder in filter(None, (self.out, *errand.folders)):
                if not folder.is_dir():
                    raise UmboError(f'A worker cannot see "{folder}". Each needs that folder at that path.')
            return self.read(errand.ear, progress)

    def try_out(self) -> None:
        with on_one_core():
            self._reader().model.try_out()

    def fatal(self, ear: Ear) -> Reading:
        """The reading of an ear that ends the process that opens it."""
        return ear.failed(
            f"The file crashed the decoder, or gave no picture for {self.timeout_s:g} s. "
            "Copy it from the device again, or try another --timeout.",
        )

    def _reader(self) -> Reader:
        reader = Reader(load_model(self.model))
        if (found := edition_of(reader.model.file, reader.scout.model.file)) != self.edition:
            raise UmboError(
                f"The run began with {self.edition}, but a worker has {found}. "
                "Each needs the same version of Umbo and the same model file."
            )
        return reader


def edition_of(model: ModelFile, bundled: ModelFile) -> str:
    return f"Umbo {__version__}, model {model.identity}, scout {bundled.identity}"
