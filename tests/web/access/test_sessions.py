import time
from http.cookies import SimpleCookie

from umbo.web.access import EVERYTHING, Sessions, Visitor

OWNER = Visitor(local=True, user=1000)


def cookies(sessions):
    return {name: morsel.value for name, morsel in SimpleCookie(sessions.cookie(EVERYTHING, OWNER)).items()}


def test_a_cookie_is_good_for_one_visitor_of_one_server():
    sessions, other = Sessions(b"a" * 32), Sessions(b"b" * 32)
    held = cookies(sessions)
    assert sessions.grants(held, OWNER) == [EVERYTHING]
    assert not sessions.grants(held, Visitor(local=True, user=1001))
    assert not sessions.grants(held, Visitor(local=False))
    assert not other.grants(held, OWNER)
    assert held.keys() != cookies(other).keys()


def test_a_cookie_lasts_a_week(monkeypatch):
    sessions, now = Sessions(b"a" * 32), time.time()
    held = cookies(sessions)
    for days, grants in [(6.9, [EVERYTHING]), (7.1, [])]:
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert sessions.grants(held, OWNER) == grants
