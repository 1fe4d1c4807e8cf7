"""Runs at the start of each process of these tests. No known file crashes a decoder, so names stand in for bytes.

A worker that opens `*crash*` really segfaults, and one that opens `*hang*` blocks in C with the interpreter
lock held. `*slow*` waits for as long as the file `hold` exists. Each opening is noted in the file `opened`.
"""

import ctypes
import faulthandler
import os
import socket
import sys
import threading
import time
from pathlib import Path

HOME = Path(os.environ["UMBO_TEST_TRAPS"])
IN_WORKER = "umbo.core.batch.worker_process" in sys.orig_argv


def spring(name):
    with (HOME / "opened").open("a") as notes:
        notes.write(f"{name} {os.getpid()}\n")
    if "crash" in name:
        faulthandler._sigsegv()  # leaves no core file
    if "hang" in name:
        ctypes.PyDLL("kernel32").Sleep(600_000) if os.name == "nt" else ctypes.PyDLL(None).sleep(600)
    while "slow" in name and (HOME / "hold").exists():
        time.sleep(0.02)


def watch(event, arguments):
    if event == "open" and threading.current_thread() is not threading.main_thread():
        path = Path(str(arguments[0]))
        if path.parent.name == "archive":
            spring(path.name)
    elif event in ("socket.connect", "socket.bind") and arguments[0].family != getattr(socket, "AF_UNIX", None):
        assert arguments[1][0] in ("127.0.0.1", "::1"), f"{arguments[1]} is beyond loopback"


sys.addaudithook(watch)
if (HOME / "no-workers").exists() and IN_WORKER:
    os._exit(1)
