"""A synthetic screening day of 500 children and one of 5,000: importing it, opening it, and printing its slips.

python -m benchmarks.screening [--large]     --large adds the larger day, and prints 500 slips in place of 50

Pages are timed from the request to the whole answer, without a network or a browser.
"""

import json
import random
import sqlite3
import statistics
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from time import perf_counter, process_time

from starlette.testclient import TestClient

from benchmarks.measure import LARGE, duration, header, row
from benchmarks.records import SYLLABLES
from tests.clinic.screening.school import new_day, screen
from umbo.clinic.export.slip import slips_pdf
from umbo.clinic.records.patient import new_id
from umbo.clinic.screening.places import places_of
from umbo.core.demo import draw_ear
from umbo.io.media.encoding import as_jpeg
from umbo.language import speaking
from umbo.web.app import create_app

LEFT_EARS = ("normal",) * 7 + ("wax", "effusion", "acute_otitis_media")


def timed(name, job, repeats=1):
    taken = []
    for _ in range(repeats):
        started, started_cpu = perf_counter(), process_time()
        result = job()
        taken.append((perf_counter() - started, process_time() - started_cpu))
    row(name, *(duration(statistics.median(each)) for each in zip(*taken, strict=True)))
    return result


def class_list(children):
    rng = random.Random(0)
    lines = ["No.;Name;Date of birth;Sex;Class"]
    for number in range(children):
        name = " ".join("".join(rng.choices(SYLLABLES[:19], k=3)).title() for _ in range(2))
        born = date(2015, 1, 1) + timedelta(rng.randrange(2000))
        lines.append(f"{number % 30 + 1};{name};{born:%d/%m/%Y};{rng.choice('FM')};{number // 30 + 1}A")
    return "\n".join(lines).encode()


def examine_all(store, day):
    """Ten children are examined, and the rest get copies of their rows."""
    ids = [place.patient_id for place in places_of(store, day)]
    ear = draw_ear(720)
    models = [screen(store, day, one, left, pixels=ear).id for one, left in zip(ids, LEFT_EARS, strict=False)]
    with closing(sqlite3.connect(store.folder / "records.sqlite")) as connection, connection:
        connection.row_factory = sqlite3.Row

        def copy(table, column, model, **changes):
            for found in connection.execute(f"SELECT * FROM {table} WHERE {column} = ?", [model]).fetchall():
                values = dict(found) | ({"id": new_id()} if table == "captures" else {}) | changes
                connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", [*values.values()])

        for at, patient_id in enumerate(ids[len(models) :]):
            model, visit_id = models[at % len(models)], new_id()
            copy("visits", "id", model, id=visit_id, patient_id=patient_id)
            for table in ("captures", "screening_visits"):
                copy(table, "visit_id", model, visit_id=visit_id)


def slips(store, day, count):
    """Each child gets pictures of their own, since a PDF holds a repeated one only once."""
    ear, visits = draw_ear(720), []
    for number, place in enumerate(places_of(store, day)[:count]):
        visit, captures = store.visits.get(place.row.key), []
        for at, capture in enumerate(visit.captures):
            ear[300:340, 300:340] = (number % 25 * 10, number // 25 * 10, at * 200)
            (path := store.folder.parent / f"{capture.id}.jpg").write_bytes(as_jpeg(ear, 95))
            captures.append(capture.model_copy(update={"pictures": (path,)}))
        visits.append((visit.model_copy(update={"captures": tuple(captures)}), place.row.group))
    for language in ("en", "fr", "hi"):
        with speaking(language):
            size = len(timed(f"{count} slips, {language}", lambda: slips_pdf(visits)))
    row("Their PDF", f"{size / 1e6:.0f} MB", "")


def run(children, folder):
    app = create_app(folder / "data")
    client, store = TestClient(app), app.state.clinic.store
    day, _ = new_day(store)
    url, content = f"/screening/{day.id}", class_list(children)

    def send(**choices):
        sent = client.post(f"{url}/import", data={"choices": json.dumps(choices)}, files={"file": ("a.csv", content)})
        return sent.raise_for_status()

    header(f"{children:,} children", "Time", "Processor time")
    timed("Preview the class list", send, 3)
    timed("Import it", lambda: send(store=True))
    timed("Import it again", lambda: send(store=True))
    examine_all(store, day)
    timed("Sum up every visit (in use, each once, as it is saved)", lambda: places_of(store, day))
    for name, page in {"Class list": "", "Register": "/register", "Spreadsheet": "/register.csv"}.items():
        timed(name, lambda page=page: client.get(url + page).raise_for_status(), 7)
    if children == 500:
        slips(store, day, children if LARGE else 50)
    store.close()


def main():
    for children in (500, 5000) if LARGE else (500,):
        with tempfile.TemporaryDirectory() as folder:
            run(children, Path(folder))


if __name__ == "__main__":
    main()
