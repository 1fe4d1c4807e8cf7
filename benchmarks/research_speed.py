"""Auditing, evaluating, adapting and importing labelled photos, and the reports on tables."""

from functools import partial
from time import sleep

import umbo
from benchmarks import audit, evaluate, inputs
from benchmarks.interfaces import clinic, compare, heading, python_command, scratch, umbo_command
from benchmarks.measure import LARGE
from tests.clinic.records.clinic import saved_visit
from tests.pictures import load
from umbo.core.model.runtime import on_all_cores
from umbo.core.pipeline.predictor import Predictor
from umbo.research.datasets.cases import read_cases
from umbo.research.studies.importing import from_files, import_set

PHOTOS = 600 if LARGE else 40
PREDICTIONS = 10_000 if LARGE else 1000
_POLL_S = 0.05


def labelled_photos():
    data, predictor = inputs.labelled(PHOTOS), Predictor()
    cases = read_cases(data)
    beside_reading = partial(
        compare, what="reading each once", beside=lambda: list(on_all_cores(umbo.analyze, (c.path for c in cases)))
    )
    umbo.analyze(cases[0].path)
    with clinic() as (client, store), scratch() as new:
        for case in cases:
            saved_visit(store, confirmer="Dr B", diagnosis=[case.label], taken={"pixels": load(case.path)})

        def import_here():
            (work := new()).mkdir()
            import_set(store, "Timed", from_files(data, store), predictor, work)

        heading(f"{PHOTOS} labelled photos")
        beside_reading(
            "Audit",
            python=lambda: umbo.audit(data),
            shell=umbo_command("audit", data, "--json"),
            shell_beside=umbo_command("analyze", data, "--json"),
        )
        beside_reading(
            "Evaluate, with the control and the report",
            python=lambda: umbo.evaluate(data, out=new()),
            shell=umbo_command("evaluate", data, "--out", new),
        )
        beside_reading(
            "Adapt",
            python=lambda: umbo.adapt(data, out=new(".umbo")),
            http=partial(_learn, client),
            shell=umbo_command("adapt", data, "--out", partial(new, ".umbo")),
        )
        beside_reading("Import as a case set", python=import_here, http=partial(_import, client, data))


def _learn(client):
    assert 'name="model"' in _finished(client, client.post("/learning"), "/learning")["html"]


def _import(client, data):
    assert "go" in _finished(client, client.post("/studies/sets", json={"path": str(data)}), "/studies/jobs/import")


def _finished(client, answer, url):
    while "data-poll" in answer.raise_for_status().json().get("html", ""):
        sleep(_POLL_S)
        answer = client.get(url)
    return answer.json()


def predictions():
    with scratch() as new:
        table = evaluate.synthetic(new(".csv"), PREDICTIONS)
        heading("Synthetic predictions, 2,000 draws")
        compare(
            f"Report on {PREDICTIONS:,}",
            "its figures with no charts or page; as a process, importing SciPy and Matplotlib",
            python=lambda: umbo.evaluate(predictions=table, out=new()),
            beside=lambda: umbo.evaluate(predictions=table),
            shell=umbo_command("evaluate", "--predictions", table, "--out", new),
            shell_beside=python_command("-c", "import scipy.special, matplotlib.figure"),
        )


def at_scale():
    with scratch() as new:
        (folder := new()).mkdir()
        evaluate.tables(folder, large=True)
        audit.large(new())
