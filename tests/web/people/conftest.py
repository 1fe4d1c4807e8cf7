from contextlib import ExitStack

import pytest

from tests.web.serving.small_app import client
from tests.web.team import add_team, hash_quickly
from umbo.web.serving import serving


@pytest.fixture
def clinic(room_app, monkeypatch):
    hash_quickly(monkeypatch)
    monkeypatch.setattr(room_app.state.clinic, "warm_up", lambda: None)
    return room_app.state.clinic


@pytest.fixture
def team(clinic):
    return add_team(clinic)


@pytest.fixture
def server(room_app, clinic):
    with serving(room_app, clinic.store.folder, network=["127.0.0.2"]) as running:
        yield running


@pytest.fixture
def device(server):
    """Makes a browser that has opened the printed link, or a phone that was paired."""
    with ExitStack() as stack:

        def admit(phone=False):
            browser = stack.enter_context(client(base_url=server.network.origins[0] if phone else server.url))
            browser.get(server.network.pairing().link if phone else server.link)
            return browser

        yield admit
