"""What accounts and the log cost a page, among synthetic visits with ten log entries each.

python -m benchmarks.people
"""

import sqlite3
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

from starlette.testclient import TestClient

from benchmarks.measure import header, row
from benchmarks.records import fill
from tests.clinic.records.clinic import saved_visit
from tests.web.team import add_team, become
from umbo.clinic.people import Actor, Deed
from umbo.web.app import create_app

TEN_ENTRIES_EACH = """
    INSERT INTO log (made_at, by, is_typed, deed, detail, patient_id, visit_id)
    SELECT started_at, 'Esi', 0, 'opened', '', patient_id, visits.id FROM visits, json_each('[0,1,2,3,4,5,6,7,8,9]')
"""


def measure(folder, visits):
    app = create_app(folder)
    clinic = app.state.clinic
    clinic.warm_up = lambda: None
    visit = saved_visit(clinic.store)
    fill(folder / "records.sqlite", visit, visits)
    with closing(sqlite3.connect(folder / "records.sqlite")) as connection, connection:
        connection.execute(TEN_ENTRIES_EACH)
    owner, names, patient = add_team(clinic)["owner"], count(), visit.patient.id
    with TestClient(app) as client:
        jobs = {
            "Sign in": lambda: become(client, owner),
            "Find who is acting": clinic.accounts.team,
            "Log an opening": lambda: clinic.log.add_once(
                Deed.OPENED, Actor(typed=str(next(names))), visit_id=visit.id
            ),
            "Read a patient's latest entries": lambda: clinic.log.latest(patient, limit=9),
            "A visit's page": lambda: client.get(f"/visits/{visit.id}").raise_for_status(),
            "The page of a patient with 20 visits": lambda: client.get(f"/patients/{patient}").raise_for_status(),
            "The whole log's first page": lambda: client.get("/log").raise_for_status(),
        }
        header(f"{visits:,} visits", "Median of 9, ms", "Of which CPU, ms")
        for name, job in jobs.items():
            timings = []
            for _ in range(9):
                started, started_cpu = perf_counter(), process_time()
                job()
                timings.append((perf_counter() - started, process_time() - started_cpu))
            row(name, *(f"{median(clock) * 1e3:.1f}" for clock in zip(*timings, strict=True)))


def main():
    for visits in (5_000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder, "data"), visits)


if __name__ == "__main__":
    main()
