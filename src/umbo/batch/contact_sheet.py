"""The contact sheet. A long one is split into pages that a browser opens at once, and also by answer."""

from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path

from umbo.batch.layout import CONTACT_SHEET, MORE_SHEETS, TABLE
from umbo.batch.log import Log
from umbo.batch.private import private_file, private_folder
from umbo.pages import write_page
from umbo.reading.reading import Reading, Status
from umbo.vocabulary import title_of

EARS_A_PAGE = 200

_TONES = {Status.READ: "finding", Status.UNCERTAIN: "caution", Status.ERROR: "alert"}


@dataclass(frozen=True, slots=True)
class _Series:
    """The pages of one answer, or of all."""

    number: int
    count: int
    answer: str | None = None
    title: str = ""
    tone: str = ""

    @property
    def pages(self) -> int:
        return max(1, ceil(self.count / EARS_A_PAGE))

    def file(self, page: int) -> str:
        return CONTACT_SHEET if (self.number, page) == (0, 1) else f"{MORE_SHEETS}/sheet-{self.number}-{page}.html"

    def pages_near(self, page: int) -> list[int]:
        """With strides of ten and a hundred, so that any page is a few clicks away."""
        near = {1, self.pages, *(page + step for step in (-100, -10, -2, -1, 0, 1, 2, 10, 100))}
        return sorted(other for other in near if 1 <= other <= self.pages)


def write_contact_sheet(folder: Path, log: Log) -> None:
    counts = log.answers()
    by_answer = [_series_of(number, answer, count, log) for number, (answer, count) in enumerate(counts.items(), 1)]
    every_series = [_Series(0, sum(counts.values())), *by_answer]
    is_split = every_series[0].pages > 1
    for stale in (folder / MORE_SHEETS).glob("sheet-*-*.html"):
        stale.unlink()
    if is_split:
        private_folder(folder / MORE_SHEETS)
    for series in every_series if is_split else every_series[:1]:
        readings = log.latest(series.answer)
        for page in range(1, series.pages + 1):
            write_page(
                private_file(folder / series.file(page)),
                "umbo.batch",
                "contact_sheet.html",
                readings=islice(readings, EARS_A_PAGE),
                series=series,
                every_series=every_series,
                is_split=is_split,
                page=page,
                first=(page - 1) * EARS_A_PAGE + 1,
                last=min(page * EARS_A_PAGE, series.count),
                root="" if series.file(page) == CONTACT_SHEET else "../",
                table=TABLE,
                tone_of=_tone_of,
            )


def _series_of(number: int, answer: str, count: int, log: Log) -> _Series:
    example = next(log.latest(answer))
    title = title_of(example.diagnosis) if example.diagnosis else example.status.replace("_", " ")
    return _Series(number, count, answer, title, _tone_of(example))


def _tone_of(reading: Reading) -> str:
    return "good" if reading.abnormal is False else _TONES.get(reading.status, "")
