"""Every command runs in a real process, whose sockets are observed: by Python's audit hook, and by strace if there is
one, which also sees native libraries and child processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.pictures import drawn_ear, in_speculum, save
from tests.web.sending import Tab, after
from tests.web.serving.small_app import client

# Runs each command of its first argument, and logs each host that Python looks up, binds, connects or sends to.
WATCHED = """
import json, os, socket, sys

log = open("hosts.log", "a", buffering=1, encoding="utf-8")

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        if arguments[0].family in (socket.AF_INET, socket.AF_INET6) and arguments[1]:
            print(arguments[1][0], file=log)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        print(arguments[0], file=log)

sys.addaudithook(watch)
from umbo.cli.app import main

print(os.getpid(), flush=True)
for command in json.loads(sys.argv[1]):
    sys.argv = ["umbo", *command]
    try:
        main()
    except SystemExit as stop:
        assert not stop.code, command
"""
STRACE = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg", "-o", "calls.log"]


class Watch:
    def __init__(self, folder):
        self.folder = folder
        self.tracer = STRACE if shutil.which("strace") and subprocess.call([*STRACE, "true"], cwd=folder) == 0 else []

    def start(self, *commands):
        command = [*self.tracer, sys.executable, "-c", WATCHED, json.dumps([one.split() for one in commands])]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, encoding="utf-8", errors="replace")

    def run(self, *commands):
        with self.start(*commands) as process:
            process.communicate()
        assert process.returncode == 0

    def seen(self):
        """The hosts that each observer saw."""
        found = [set((self.folder / "hosts.log").read_text(encoding="utf-8").split())]
        if self.tracer:
            calls = (self.folder / "calls.log").read_text(encoding="utf-8")
            assert "_port=htons(53)" not in calls  # a resolver on loopback passes the question on
            found.append(set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls)))
        return found


@pytest.fixture
def watch(tmp_path):
    for number in range(12):
        save(in_speculum(drawn_ear(number)), tmp_path / "ears" / ("normal", "wax")[number % 2] / f"{number}.jpg")
    return Watch(tmp_path)


def test_the_commands_name_no_host(watch):
    answers = [
        f"r{reader},c{case},{round},wax,wax,wax" for reader in "12" for case in "12" for round in ("unaided", "aided")
    ]
    (watch.folder / "answers.csv").write_text("\n".join(["reader,case,round,answer,label,model", *answers]), "utf-8")
    watch.run(
        "demo --out demo",
        "analyze ears --out results",
        "tympanogram B --age 4y --out plots",
        "audit ears --out audit",
        "adapt ears --out clinic.umbo",
        "evaluate ears --out report",
        "study report answers.csv --out study",
    )
    assert not any(watch.seen())


@pytest.mark.skipif(not find_spec("lightning"), reason="needs the train extra")
def test_training_from_scratch_names_no_host(watch):
    watch.run("train ears --recipe livingstone --out small.umbo --set epochs=1 --set size=32 --set per_class=8")
    assert not any(watch.seen())


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_server_and_its_records_keep_to_loopback(watch):
    commands = ("backup records.zip --data data", "restore records.zip --data again", "export cases --data again")
    with watch.start("serve --port 0 --data data --no-browser", *commands) as umbo:
        pid = int(umbo.stdout.readline())
        try:
            link = umbo.stdout.readline().strip()
            with client() as tab:
                tab.base_url = link.partition("/sign-in")[0]
                tab.get(link).raise_for_status()
                room = Tab(tab)
                room.upload((watch.folder / "ears/wax/1.jpg").read_bytes())
                entries = {"new_patient": {"name": "Ada"}, "examiner": "A. Nurse", "research_consent": True}
                entries["left"] = {"findings": {"conditions": ["wax"]}}
                after(room.save(**entries, confirm=True))
                for export in ("report.pdf", "fhir.json", "dicom.zip"):
                    tab.get(f"/visits/{room.visit}/{export}").raise_for_status()
        finally:
            os.kill(pid, signal.SIGTERM)
        umbo.communicate(timeout=120)
    assert umbo.returncode == 0
    for hosts in watch.seen():  # urllib3, which pydicom imports if it is there, binds ::1 to learn whether IPv6 works
        assert hosts - {"::1"} == {"127.0.0.1"}  # which also shows that each observer sees
