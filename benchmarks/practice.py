"""Practice: how often a confused case returns, how well the tests match, and what a screen costs the server."""

import json
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from starlette.testclient import TestClient

from benchmarks.measure import DATA, header, row
from benchmarks.room import served, signed_in
from benchmarks.study import BURSTS, PACED_TURNS, READERS, Reader, spread, think, timed
from tests.clinic.records.clinic import marked
from tests.research.studies.sets import CLASSES, synthetic_set
from tests.web.practice import PracticeClass
from tests.web.reader_studies import links_on, submission
from umbo.clinic.records import Store
from umbo.research.studies.importing import from_files, import_set
from umbo.research.studies.practice.decks import Candidate, DeckCase, Role, assign_roles, difficulty
from umbo.research.studies.practice.progress import Attempt
from umbo.research.studies.practice.session import next_case
from umbo.research.studies.sets import cases_of
from umbo.web.app import create_app

_SEEDS = range(50)


def repetition():
    """A synthetic trainee takes half of the effusions for normal, always the same ones."""
    cases = [DeckCase(str(at), CLASSES[at % 4], at, Role.PRACTICE) for at in range(120)]
    confused = set([case for case in cases if case.label == "effusion"][::2])
    asked = Counter()
    for seed in _SEEDS:
        rng, attempts = random.Random(seed), []
        for _ in range(120):
            case = next_case(cases, attempts, rng, ())
            attempts.append(Attempt(case, "normal" if case in confused else case.label))
            asked[case in confused] += 1
    header("Times asked in 120 answers, of 120 cases", "Umbo", "Shuffled deck")
    row("A confused case", f"{asked[True] / len(confused) / len(_SEEDS):.1f}", 1)
    row("Another case", f"{asked[False] / (len(cases) - len(confused)) / len(_SEEDS):.1f}", 1)


def matching(clinic):
    with clinic.scratch() as folder:
        set_id = import_set(
            clinic.store, "teaching", from_files(DATA / "teaching", clinic.store), clinic.predictor(), folder
        ).id
    with clinic.store.database.reading() as connection:
        cases = sorted(cases_of(connection, set_id), key=lambda case: case.name)
    by_id = {case.id: Candidate(case.id, case.label, case.ear, difficulty(case.model, case.label)) for case in cases}
    gaps = []
    for seed in _SEEDS:
        cases = assign_roles(list(by_id.values()), 20, seed)
        tests = [[by_id[case.id] for case in cases if case.role is role] for role in (Role.TEST_A, Role.TEST_B)]
        rng, drawn = random.Random(seed), ([], [])
        for label, count in Counter(one.label for one in tests[0]).items():
            chosen = rng.sample([one for one in by_id.values() if one.label == label], 2 * count)
            drawn[0].extend(chosen[:count])
            drawn[1].extend(chosen[count:])
        means = [statistics.fmean(one.difficulty for one in test) for test in (*tests, *drawn)]
        gaps.append((abs(means[0] - means[1]), abs(means[2] - means[3])))
    header(f"Two tests of 20 from {len(cases)} photos", "Umbo", "Drawn at random within each condition")
    row("Gap in mean difficulty (log-odds)", *(f"{statistics.fmean(gap):.3f}" for gap in zip(*gaps, strict=True)))


def screens(app, sizes):
    header("CPU ms a screen, with the client's", "Next case", "Feedback", "Floor: the page's frame")
    store = app.state.clinic.store
    with TestClient(app) as client:
        for size, history in sizes:
            set_id, _ = synthetic_set(store, CLASSES * (size // 4), pixels=marked())
            (trainee,) = PracticeClass(client, store, set_id, test_length=0).trainees
            trainee.practise(history, lambda _: random.choice(CLASSES))
            moves = (lambda t: t.act("next"), lambda t: t.answer("wax"), lambda t: client.get(t.home))
            times = [[_cpu_ms(move, trainee) for move in moves] for _ in range(30)]
            medians = (f"{statistics.median(taken):.1f}" for taken in zip(*times, strict=True))
            row(f"{size:,} cases, {history:,} answers so far", *medians)


def crowd():
    """Each move is an answer or a request for the next case, by turns."""

    def move(trainee):
        path, body = ("answer", submission(trainee.screen)) if trainee.screen["ticket"] else ("act", {"action": "next"})
        trainee.screen = json.loads(trainee.ask(trainee.home + path, body))
        assert bool(trainee.screen["ticket"]) == (path == "act")

    with tempfile.TemporaryDirectory() as folder, served(folder) as link, Store(Path(folder)) as store:
        owner, names = signed_in(link), [f"Trainee {number}" for number in range(READERS)]
        practice = PracticeClass(owner, store, synthetic_set(store, CLASSES * 50)[0], names, test_length=0)
        trainees = list(map(Reader, links_on(owner, practice.url)))
        header(f"Next case or feedback, with {READERS} trainees", "Median / 95th percentile", "Floor: a static icon")
        together = threading.Barrier(READERS).wait
        for name, turns, wait in (("One a second each", PACED_TURNS, think), ("In the same instant", BURSTS, together)):
            row(name, *(spread(timed(trainees, job, turns, wait)) for job in (move, Reader.fetch_icon)))


def _cpu_ms(move, trainee):
    started = time.process_time()
    move(trainee)
    return 1000 * (time.process_time() - started)


def main():
    repetition()
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Path(folder))
        if DATA.is_dir():
            matching(app.state.clinic)
        screens(app, [(200, 40), (1000, 200), *([(10_000, 2000)] if "--large" in sys.argv else [])])
    crowd()


if __name__ == "__main__":
    main()
