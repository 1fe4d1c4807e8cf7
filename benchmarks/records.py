"""Search, the Due list, opening and saving among 50,000 synthetic visits, beside bare SQLite and bare files.

python -m benchmarks.records [--large]     --large makes 500,000, and needs about 8 GB of disk
"""

import json
import os
import random
import sqlite3
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

from starlette.testclient import TestClient

from benchmarks.measure import header, row, side_by_side
from tests.clinic.records.clinic import answer, capture, saved_visit, start
from umbo.clinic.export.pdf import report_pdf
from umbo.clinic.records import Person, Stage, Store
from umbo.clinic.records.patient import new_id
from umbo.clinic.records.search import keys_of
from umbo.core.demo import draw_ear
from umbo.web.app import create_app

SYLLABLES = "an be chi do el fa gö ha ir ju ka lé mo na os pi ra su ta vi ива нов мир 王 李 明 مح مد".split()  # noqa: SIM905


def fill(database, model, visits):
    """Copy one two-ear visit's rows. Four visits in five are of a new patient, which is hard on search."""
    rng = random.Random(0)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.row_factory = sqlite3.Row
        (patient,), (visit,), captures = (
            [dict(found) for found in connection.execute(f"SELECT * FROM {table}")]
            for table in ("patients", "visits", "captures")
        )
        follow_ups = [dict(found) for found in connection.execute("SELECT * FROM follow_ups")]

        def insert(table, values):
            connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", [*values.values()])

        for number in range(1, visits):
            if number % 5:
                name = " ".join("".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(2))
                person = Person(
                    name=name, identifier=f"P-{number}", birth_date=date(1940, 1, 1) + timedelta(number % 30_000)
                )
                patient |= {"id": new_id()} | person.model_dump(mode="json") | keys_of(person)
                insert("patients", patient)
            patient_id = model.patient.id if number % (visits // 20) == 0 else patient["id"]
            visit |= {"id": new_id(), "patient_id": patient_id, "started_s": visit["started_s"] - 600}
            insert("visits", visit | ({} if number % 10 else {"stage": "unconfirmed", "confirmed_by": None}))
            for made in captures:
                insert("captures", made | {"id": new_id(), "visit_id": visit["id"]})
            for entry in follow_ups:  # nobody has closed one, which is hard on the Due list
                due_on = date.today() + timedelta(rng.randrange(-300, 90))
                insert("follow_ups", entry | {"id": new_id(), "visit_id": visit["id"], "due_on": str(due_on)})


def reading(store, visit, bare):
    def scan():
        return bare.execute("SELECT * FROM patients WHERE name LIKE '%zzz%'").fetchall()

    def fetch(where, value):
        query = f"SELECT prediction, reading FROM visits JOIN captures ON visit_id = visits.id WHERE {where} = ?"
        return lambda: [json.loads(cell) for cells in bare.execute(query, [value]) for cell in cells]

    def page():
        return bare.execute("SELECT * FROM visits ORDER BY started_s DESC LIMIT 50").fetchall()

    jobs = {
        f'Search "{query}"': (lambda query=query: store.patients.search(query), scan, "one LIKE over the names")
        for query in ("", "a", "kamo", "gole ива", "P-4321", "4/3/2019")
    } | {
        "Open a visit": (lambda: store.visits.get(visit.id), fetch("visits.id", visit.id), "its captures' JSON"),
        "A patient's 20 visits": (
            lambda: list(store.visits.each(patient_id=visit.patient.id)),
            fetch("patient_id", visit.patient.id),
            "their captures' JSON",
        ),
        "List and count the unconfirmed": (
            lambda: (store.visits.find(Stage.UNCONFIRMED), store.visits.count(Stage.UNCONFIRMED)),
            page,
            "50 rows",
        ),
        "List and count all visits": (lambda: (store.visits.find(), store.visits.count()), page, "50 rows"),
    }
    for name, (job, floor, floor_name) in jobs.items():
        ours, least = side_by_side(job, floor, repeats=7)
        row(name, f"{ours * 1e3:.2f}", f"{least * 1e3:.2f}", floor_name)


def due(folder, visit):
    """Whole pages, through the app."""
    app = create_app(folder)
    with closing(app.state.clinic.store) as store:
        client, waiting = TestClient(app), sum(store.follow_ups.count().by_action.values())
        header(f"Pages, with {waiting:,} entries due", "Median of 9, ms", "Of which CPU, ms")
        pages = {
            "Due": "/due",
            "Due, one kind of step": "/due?show=recheck",
            "Due, the last page": f"/due?offset={waiting - 30}",
            "The room, for a patient with 20 visits": f"/?patient={visit.patient.id}",
        }
        for name, url in pages.items():
            timings = []
            for _ in range(9):
                started, started_cpu = perf_counter(), process_time()
                client.get(url).raise_for_status()
                timings.append((perf_counter() - started, process_time() - started_cpu))
            row(name, *(f"{median(clock) * 1e3:.0f}" for clock in zip(*timings, strict=True)))


def writing(store, visit, taken):
    def write_and_sync():
        for picture in visit.captures[0].pictures:
            with (store.folder.parent / new_id()).open("wb") as file:
                file.write(picture.read_bytes())
                file.flush()
                os.fsync(file.fileno())

    ours, least = side_by_side(lambda: capture(store, start(store), **taken), write_and_sync, repeats=7)
    row("Start a visit and store four frames", f"{ours * 1e3:.1f}", f"{least * 1e3:.1f}", "write and sync four JPEGs")
    row("Two-ear PDF", f"{side_by_side(lambda: report_pdf(visit))[0] * 1e3:.0f}", "", "")
    for name, job in {"Cases to learn from": store.learning_cases, "Delete a patient": _deleter(store)}.items():
        started = perf_counter()
        job()
        row(name, f"{(perf_counter() - started) * 1e3:.0f}", "", "")


def _deleter(store):
    patient = saved_visit(store).patient
    return lambda: store.patients.delete(patient.id)


def rooms(store):
    def examine():
        started = perf_counter()
        store.visits.get(saved_visit(store).id)
        store.patients.search("kamo")
        return perf_counter() - started

    with ThreadPoolExecutor(5) as pool:
        jobs = [pool.submit(examine) for _ in range(100)]
    header("Five rooms at once", "Errors", "Slowest, ms")
    slowest = max(job.result() for job in jobs if not job.exception())
    row("100 whole visits, each with a search", sum(bool(job.exception()) for job in jobs), f"{slowest * 1e3:.0f}")


def main():
    visits = 500_000 if "--large" in sys.argv else 50_000
    taken = {"pixels": draw_ear(720), "frames": 4}
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "data")) as store:
        visit = capture(store, saved_visit(store, taken=taken), "right", by="D", **taken)
        visit = store.visits.confirm(visit.id, version=answer(store, visit, "right", "wax", by="D").version, by="D")
        database = store.folder / "records.sqlite"
        fill(database, visit, visits)
        header(f"{visits:,} visits, {database.stat().st_size / 1e6:.0f} MB", "Umbo, ms", "Floor, ms", "The floor is")
        with closing(sqlite3.connect(database)) as bare:
            reading(store, visit, bare)
        writing(store, visit, taken)
        due(store.folder, visit)
        rooms(store)


if __name__ == "__main__":
    main()
