"""Two villages and a reviewer, each a real `umbo serve`. UMBO_TEST_VISITS=200 gives the full size."""

import os
import random
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx2
import pytest

from tests.clinic.exchange.clinics import everything, two_ears
from tests.web.serving.small_app import client
from umbo.clinic.records import Person, Stage, Store

VISITS = int(os.environ.get("UMBO_TEST_VISITS", "8"))
KILLED_AT_THE_SECOND_CASE = """
import itertools, os, signal
from umbo.cli.app import main
from umbo.clinic.exchange import receiving
take_in, calls = receiving.take_in, itertools.count()
receiving.take_in = lambda *case: os.kill(os.getpid(), signal.SIGKILL) if next(calls) else take_in(*case)
main()
"""
DIAGNOSES = {"Hill": "wax", "Lake": "effusion"}


def start(folder, how=("-m", "umbo")):
    command = [sys.executable, *how, "serve", "--port", "0", "--data", folder, "--no-browser"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@contextmanager
def signed_in(server):
    with server:
        try:
            link = server.stdout.readline().strip()
            origin = link.partition("/sign-in")[0]
            with client(base_url=origin, headers={"Origin": origin}) as tab:
                tab.timeout = 300
                tab.get(link)
                yield tab
        finally:
            server.kill()


def address_of(tab):
    return re.search(r"umbo1\w+", tab.get("/review/addresses").text)[0]


def file_from(tab, url, **form):
    return tab.get(tab.post(url, json=form).json()["go"] + "/download").content


def drop(tab, files):
    """The totals of new and updated, and how many files were refused."""
    html = tab.post("/review/receive", files=[("files", ("file", one)) for one in files]).json()["html"]
    counts = [sum(map(int, re.findall(rf"{name}: (\d+)\.", html))) for name in ("New", "Updated")]
    return *counts, html.count("callout alert")


def jumbled(files):
    """Each twice, once cut short and once with a changed byte."""
    damaged = [copy for one in files for copy in (one[:-20], one[:-30] + bytes([one[-30] ^ 1]) + one[-29:])]
    return random.Random(0).sample(files * 2 + damaged, 4 * len(files))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_every_reply_reaches_its_own_visit(tmp_path):
    for name in DIAGNOSES:
        with Store(tmp_path / name) as store:
            for number in range(VISITS // 2):  # the same names and numbers in both villages
                two_ears(store, Person(name=f"Child {number}", identifier=str(number)))
    with ExitStack() as stack:
        doomed = start(tmp_path / "ENT", ("-c", KILLED_AT_THE_SECOND_CASE))
        villages = {name: stack.enter_context(signed_in(start(tmp_path / name))) for name in DIAGNOSES}
        reviewer, files = stack.enter_context(signed_in(doomed)), []
        to = address_of(reviewer)
        for name, village in villages.items():
            reviewer.post("/review/addresses", data={"name": name, "address": address_of(village)})
            village.post("/review/addresses", data={"name": "ENT", "address": to})
            visits = re.findall(r'name="visits" value="(.+?)"', village.get("/review/send").text)
            files += [
                file_from(village, "/review/send", address=to, visits=half) for half in (visits[::2], visits[1::2])
            ]

        before = everything(tmp_path / "ENT")
        with pytest.raises(httpx2.TransportError):
            drop(reviewer, files)
        assert (doomed.wait(), everything(tmp_path / "ENT")) == (-signal.SIGKILL, before)
        reviewer = stack.enter_context(signed_in(start(tmp_path / "ENT")))
        assert drop(reviewer, jumbled(files)) == (VISITS, 0, 8)

        url, replies = re.search(r"/review/cases/\w+", reviewer.get("/review").text)[0], {name: [] for name in villages}
        for left in reversed(range(VISITS)):
            screen = reviewer.get(url).text
            sender, child = re.search(r"<bdi>(Hill|Lake)</bdi>.*?<bdi>(Child \d+)", screen, re.DOTALL).groups()
            form = dict(re.findall(r'name="(\w*revision)" value="(\d+)"', screen))
            form |= {"right": ["normal"], "left": [DIAGNOSES[sender]], "step": "recheck", "comment": child, "by": "Dr"}
            url = reviewer.post(url.partition("?")[0], json=form).json()["go"]
            for name, village in villages.items() if left in (VISITS // 2, 0) else ():
                replies[name].append(file_from(reviewer, "/review/files", address=address_of(village)))
        for name, other in (("Hill", "Lake"), ("Lake", "Hill")):
            assert drop(villages[name], [replies[other][1], *jumbled(replies[name])]) == (0, VISITS // 2, 5)
            assert "Nobody is waiting" in villages[name].get("/review?show=waiting").text

    for name, diagnosis in DIAGNOSES.items():
        with Store(tmp_path / name) as store:
            assert store.visits.count(Stage.CONFIRMED) == len(store.follow_ups.waiting(limit=VISITS)) == VISITS // 2
            for visit in store.visits.each():
                assert visit.entries.left.findings.conditions == (diagnosis,)
                assert [opinion.reply.answer.comment for opinion in visit.opinions] == [visit.patient.name]
