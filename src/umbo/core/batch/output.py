"""The folder that `--out` names: one run at a time adds to its log, and skips what the log already holds."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from umbo.core.batch.job import BatchJob, has_its_pictures
from umbo.core.batch.layout import CONTACT_SHEET, LOCK, LOG, PICTURES, TABLE
from umbo.core.batch.log import Log, LoggedReading, fingerprint_of, place_of
from umbo.core.batch.report import write_contact_sheet, write_readings_table
from umbo.core.pipeline.decision import Status
from umbo.core.pipeline.ear import Ear
from umbo.core.pipeline.predictor import name_of
from umbo.core.pipeline.reading import Reading
from umbo.errors import UmboError
from umbo.io.files import FILE_MODE, claim_folder, private_file, private_folder, restrict
from umbo.io.media.folders import OWN_PICTURES_MARK
from umbo.language import gettext
from umbo.progress import Progress


class _Step(NamedTuple):
    ear: Ear
    ear_id: str
    fingerprint: str
    is_done: bool

    @property
    def files(self) -> list[str]:
        return [str(Path(name_of(source)).absolute()) for source in self.ear.sources]


def read_into(
    folder: Path,
    ears: Sequence[Ear],
    job: BatchJob,
    read: Callable[[Sequence[Ear]], Generator[Reading, None, None]],
    progress: Progress,
    tell: Callable[[str], None],
) -> Generator[Reading, None, None]:
    """Every ear's reading, in order: from the log, or else from `read`, and then logged before it is passed on."""
    with _opened(folder) as log:
        steps = []
        with progress(gettext("Checking"), len(ears)) as advance:
            for ear in ears:
                ear_id, fingerprint = log.new_id(place_of(ear)), fingerprint_of(ear, job.edition)
                earlier = log.find(ear_id)
                is_done = bool(
                    earlier and earlier.fingerprint == fingerprint and _still_holds(earlier, ear, job, folder)
                )
                steps.append(_Step(ear, ear_id, fingerprint, is_done))
                advance(1)
        unread = [step.ear for step in steps if not step.is_done]
        if len(unread) < len(ears):
            tell(
                gettext(
                    "Resuming: %(done)s of %(total)s already read.",
                    done=f"{len(ears) - len(unread):,}",
                    total=f"{len(ears):,}",
                )
            )
        with closing(read(unread)) as fresh:
            for step in steps:
                earlier = log.find(step.ear_id)
                if earlier and step.is_done:
                    reading = earlier.model_copy(update={"source": step.ear.name, "extra": step.ear.extra})
                else:
                    reading = _logged(next(fresh), step, log)
                if earlier is None or (not step.is_done and _replaces(reading, earlier, step)):
                    log.append(reading)
                elif earlier.extra != step.ear.extra:
                    log.append(earlier.model_copy(update={"extra": step.ear.extra}))
                yield reading
        if others := sum(log.answers().values()) - len(ears):
            tell(
                gettext(
                    "Ears of earlier runs that stay in the results: %(count)s. A new --out would hold only this run's.",
                    count=f"{others:,}",
                )
            )


def _logged(reading: Reading, step: _Step, log: Log) -> LoggedReading:
    location = step.files[0] if step.files and log.names_another_file(step.ear.name, step.ear_id) else None
    return LoggedReading(**dict(reading), ear_id=step.ear_id, fingerprint=step.fingerprint, location=location)


def _replaces(reading: LoggedReading, earlier: LoggedReading, step: _Step) -> bool:
    """A run while the archive's drive is unplugged must not turn its readings into errors."""
    if reading.status is Status.ERROR and not all(map(os.path.exists, step.files)):
        return earlier.status is Status.ERROR and earlier.reason != reading.reason
    return earlier.model_copy(update={"source": step.ear.name}) != reading


def _still_holds(earlier: Reading, ear: Ear, job: BatchJob, folder: Path) -> bool:
    """An error may pass, as when a drive comes back, and is quick to find again. A crash or a hang is not."""
    if earlier.status is Status.ERROR:
        return earlier.reason == job.fatal(ear).reason
    return has_its_pictures(earlier, folder)


@contextmanager
def _opened(folder: Path) -> Iterator[Log]:
    """On closing, even when interrupted, the whole log is summed up."""
    _claim(folder)
    file = FileLock(private_file(folder / LOCK), mode=FILE_MODE, thread_local=False)
    try:
        lock = file.acquire(blocking=False)  # the system frees it on a kill
    except Timeout:
        raise UmboError(
            gettext('Another run is writing to "%(folder)s". Let it finish, or choose another --out.', folder=folder)
        ) from None
    with lock, closing(Log(private_file(folder / LOG))) as log:
        try:
            yield log
        finally:
            write_contact_sheet(folder, log)
            write_readings_table(private_file(folder / TABLE), log.latest)


def _claim(folder: Path) -> None:
    mark = folder / PICTURES / OWN_PICTURES_MARK
    is_logged = (folder / LOG).exists()  # the pictures may have been deleted to save space
    names = (TABLE, CONTACT_SHEET, PICTURES)
    in_use = [name for name in names if (folder / name).is_file() or any((folder / name).glob("*"))]
    private_folder(folder)
    claim_folder(folder, in_use, mark=LOG if is_logged else mark.relative_to(folder))
    private_folder(mark.parent)
    restrict(mark.parent)
    private_file(mark)
