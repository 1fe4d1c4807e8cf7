"""Through a real server, since the language is settled around its gate."""

from contextlib import contextmanager

import httpx2
import pytest

from tests.pictures import in_speculum
from tests.web.sending import stream
from umbo.clinic.people import Role
from umbo.io.media.encoding import as_jpeg
from umbo.web.permissions import NEEDS
from umbo.web.serving import serving


@pytest.fixture
def server(room_app, records, monkeypatch):
    monkeypatch.setitem(NEEDS, "GET /fault", Role.OWNER)

    @room_app.get("/fault")
    def fault():
        raise ValueError

    with serving(room_app, records.folder) as running:
        yield running


@contextmanager
def browser(server, asks_for):
    with httpx2.Client(base_url=server.url, follow_redirects=True, headers={"Accept-Language": asks_for}) as client:
        client.get(server.link)
        yield client


def test_each_browser_has_its_own_language(server):
    asked = {"pt-BR,en;q=0.5": "pt", "de, en;q=0.2, HI;q=0.8": "hi", "de": "en", "fr;q=0, es;q=x": "en", "": "en"}
    for header, code in asked.items():
        with browser(server, header) as client:
            assert f'<html lang="{code}">' in client.get("/visits").text
    with browser(server, "es") as chooser, browser(server, "es") as other:
        chooser.post("/language", json={"code": "fr"}).raise_for_status()
        assert chooser.post("/language", json={"code": "xx"}).status_code == 422
        assert "attend la relecture" in chooser.get("/visits").text
        assert '<html lang="es">' in other.get("/visits").text
        assert '<html lang="en">' in chooser.get("/studies").text


def test_refusals_faults_and_guidance_are_in_that_language(server):
    assert "Inicie sesión" in httpx2.get(server.url, headers={"Accept-Language": "es"}).text
    with browser(server, "es") as client:
        refused = client.post("/settings", json={"clinic_name": "x" * 201}).json()["problem"]
        assert refused == 'Revise el campo "nombre de la clínica". Tiene más de 200 caracteres.'
        assert "Suba la luz" in stream(client, "/room/guidance")(as_jpeg(in_speculum() // 20, 85)).text
        assert "fallo propio" in client.get("/fault").json()["problem"]
