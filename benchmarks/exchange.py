"""Second opinions: a two-ear visit's size, and the time to send, receive, show and answer 20 visits and 200.

python -m benchmarks.exchange [--large]     --large adds the 200

The pictures are real, of 1920 x 1088 pixels, two to an ear. The patients are synthetic.
"""

import statistics
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

from starlette.testclient import TestClient

from benchmarks.measure import DATA, LARGE, header, row
from benchmarks.screening import timed
from tests.clinic.exchange.clinics import address, answer_case, ask, file_for, introduce, take, waiting
from tests.clinic.records.clinic import capture, enter, save, start
from umbo.clinic.exchange.sending import make_file
from umbo.clinic.records import Person, Store
from umbo.io.media import decode_picture
from umbo.web.app import create_app


def add_visit(store, number, photos):
    visit = start(store)
    for side in ("right", "left") * 2:
        visit = capture(store, visit, side, pixels=decode_picture(next(photos).read_bytes()).rgb())
    patient = store.patients.add(Person(name=f"Child {number}"))
    return save(store, enter(store, visit, patient_id=patient.id, examiner="Nurse"))


def measure(folder, count):
    app = create_app(folder / "reviewer")
    photos = cycle(path for path in sorted((DATA / "brazil").rglob("*")) if path.suffix.lower() in (".jpg", ".png"))
    with Store(folder / "village") as village, app.state.clinic.store as reviewer:
        introduce(village, reviewer)
        visits = [add_visit(village, number, photos) for number in range(count)]
        header(f"{count} visits", "Time", "CPU")
        timed("Send without names", partial(ask, village, reviewer, *visits, with_name=False))
        cases = timed("Send", partial(ask, village, reviewer, *visits))
        timed("Receive", partial(take, reviewer, cases))
        pages = TestClient(app)
        for name, url in {"The queue": "/review", "A case": f"/review/cases/{waiting(reviewer)[0].id}"}.items():
            timed(name, partial(pages.get, url), repeats=5)
        unanswered = iter(waiting(reviewer))
        timed("An answer", lambda: answer_case(reviewer, next(unanswered).id), repeats=count)
        timed("Receive the replies", partial(take, village, replies := file_for(reviewer, village)))
        row("Files of cases and replies", f"{len(cases) / 1e6:.1f} MB", f"{len(replies) / 1e3:.0f} kB")
        asked = [village.visits.get(visit.id).reviews[0].id for visit in visits[:20]]
        ask(village, reviewer, *visits[:20])
        sizes = [len(make_file(village, address(reviewer), [case_id]).content) for case_id in asked]
        row(
            "A file of one visit, median and largest",
            *(f"{size / 1e3:.0f} kB" for size in (statistics.median(sizes), max(sizes))),
        )


if __name__ == "__main__":
    for count in (20, 200) if LARGE else (20,):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), count)
