import os
import socket
import sys

import pytest
from websockets.exceptions import InvalidStatus

from tests.web.serving.small_app import PATIENT, client, cookie_header, small_app, web_socket
from umbo.web.access import Grant, Invitation, sign_in_link
from umbo.web.serving import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(small_app(), tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture
def stranger(server):
    with client(base_url=server.url) as browser:
        yield browser


@pytest.fixture
def owner(server):
    with client(base_url=server.url) as browser:
        browser.get(server.link)
        yield browser


@pytest.mark.parametrize("accept", ["text/html", "*/*"])
@pytest.mark.parametrize(
    "path", ["/", "/patients", "/static/js/dom.js", "/docs", "/none", "/sign-in", "/sign-in?key=é%00"]
)
def test_without_the_link_everything_says_how_to_get_in(stranger, path, accept):
    answer = stranger.get(path, headers={"Accept": accept})
    assert answer.status_code == 401
    assert "umbo serve" in answer.text
    assert not stranger.cookies


def test_the_link_signs_in_and_leaves_the_address_bar(server, stranger):
    answer = stranger.get(server.link)
    assert (answer.status_code, str(answer.url)) == (200, f"{server.url}/")
    assert "HttpOnly" in answer.history[0].headers["set-cookie"]
    assert server.link.partition("=")[2] not in answer.history[0].headers["set-cookie"]
    assert stranger.post("/patients", headers={"Origin": server.url}).json() == PATIENT


def test_the_browsers_link_works_once(server, stranger):
    link = server.browser_link()
    assert stranger.get(link).status_code == 200
    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401


@pytest.mark.parametrize("value", [b"", b"a.b.c", b"\xff\xfe.\xff.\xff", b'"', b"." * 3000])
def test_a_damaged_cookie_is_no_cookie(owner, stranger, value):
    (name,) = owner.cookies
    assert stranger.get("/", headers={b"Cookie": name.encode() + b"=" + value}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:{port}"},
        {"Host": "127.0.0.1.example:{port}", "Origin": "http://127.0.0.1.example:{port}"},
        {"Host": "rebound.example:{port}", "X-Forwarded-Host": "127.0.0.1:{port}"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_cookie_does_not_help_another_site(server, owner, headers, method):
    headers = {name: value.format(port=server.port) for name, value in headers.items()}
    assert owner.request(method, "/patients", headers=headers | cookie_header(owner)).status_code == 403


def test_the_link_may_be_clicked_on_another_site(server, stranger):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert stranger.get(server.link, headers=headers).status_code == 200


def test_a_web_socket_needs_the_cookie_and_the_origin(server, owner, stranger):
    with web_socket(f"{server.url}/live", owner, origin=server.url) as live:
        assert live.recv() == PATIENT
    for browser, origin, status in [(stranger, server.url, 401), (owner, "http://127.0.0.1:1", 403)]:
        with pytest.raises(InvalidStatus) as refusal, web_socket(f"{server.url}/live", browser, origin=origin):
            pass
        assert refusal.value.response.status_code == status
        assert b"umbo serve" in refusal.value.response.body


def test_a_narrow_link_opens_only_its_own_paths(server, stranger, owner):
    grant = Grant("reader-7", "/study/7/", ("/study/7", "/static/"))
    link = sign_in_link(server.url, server.invitations.issue(Invitation(grant)))
    assert stranger.get(link).json() == "reader-7"
    assert stranger.get("/static/js/dom.js").status_code == 200
    for path in ("/", "/patients", "/study/70/", "/study/7/%2e%2e/%2e%2e/patients"):
        assert stranger.get(path).status_code == 403
    owner.get(link)
    assert owner.get("/patients").json() == PATIENT


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs a socket of a second account")
def test_another_account_can_use_neither_the_cookie_nor_the_browsers_link(server, owner):
    def status(user, path, cookie=""):
        os.seteuid(user)
        try:
            connection = socket.socket()
        finally:
            os.seteuid(0)
        with connection:
            connection.connect(("127.0.0.1", server.port))
            request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nCookie: {cookie}\r\n\r\n"
            connection.sendall(request.encode())
            return int(connection.recv(4096).split()[1])

    cookie, link = cookie_header(owner)["Cookie"], server.browser_link().removeprefix(server.url)
    assert [status(user, "/patients", cookie) for user in (65534, 0)] == [401, 200]
    assert [status(user, link) for user in (65534, 0)] == [401, 303]


@pytest.mark.parametrize("path", ["/", "/patients", "/static/js/dom.js", "/none", "/broken?name=x"])
def test_every_answer_is_uncached_and_under_the_policy(owner, path):
    headers = owner.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert "camera=(self), microphone=(self)" in headers["permissions-policy"]
