import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from http.cookies import SimpleCookie

import pytest

from umbo.clinic.people import Devices
from umbo.web.access import EVERYTHING, Grant, Sessions, Visitor
from umbo.web.socket_owner import OWN_USER, owner_by_process, socket_owner

OWNER = Visitor(local=True, user=1000)


@pytest.fixture
def sessions(tmp_path):
    return Sessions(b"a" * 32, Devices(tmp_path))


def cookies(sessions, grant=None):
    grant = grant or replace(EVERYTHING, device=sessions.devices.admit("", "").id)
    return {name: morsel.value for name, morsel in SimpleCookie(sessions.cookie(grant, OWNER)).items()}


def test_a_cookie_is_good_for_one_visitor_of_one_server(sessions):
    held, other = cookies(sessions), Sessions(b"b" * 32, sessions.devices)
    assert sessions.grants(held, OWNER) == [EVERYTHING]
    for stranger in (Visitor(local=True, user=1001), Visitor(local=True), Visitor(local=False)):
        assert not sessions.grants(held, stranger)
    assert not other.grants(held, OWNER)
    assert held.keys() != cookies(other).keys()


@pytest.mark.parametrize("narrow", [None, Grant("reader", "/take/1/", ("/take/1/",))])
def test_a_cookie_lasts_a_week(sessions, monkeypatch, narrow):
    held, now = cookies(sessions, narrow), time.time()
    for days, grants in [(6.9, [narrow or EVERYTHING]), (7.1, [])]:
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert sessions.grants(held, OWNER) == grants


@pytest.mark.parametrize("lookup", [socket_owner, owner_by_process])
def test_a_connection_is_known_as_ones_own(lookup):
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as own:
        assert [lookup(own.getsockname(), own.getpeername()) for _ in range(2)] == [OWN_USER] * 2
        assert lookup(("127.0.0.1", 1), own.getpeername()) is None


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs a process of a second account")
def test_another_users_process_is_not_taken_for_ones_own():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        hold = f"exec 3</dev/tcp/127.0.0.1/{listener.getsockname()[1]}; read -u 3"
        for user, owner in [(0, OWN_USER), (65534, None)]:
            with subprocess.Popen(["bash", "-c", hold], user=user), listener.accept()[0] as accepted:
                assert owner_by_process(accepted.getpeername(), accepted.getsockname()) == owner
