import asyncio
import re

from fastapi.routing import iter_route_contexts
from httpx2 import ASGITransport, AsyncClient
from starlette.responses import PlainTextResponse

from tests.web.team import become
from umbo.clinic.people import Role
from umbo.web.access import Grant
from umbo.web.acting import Acting, name_of
from umbo.web.permissions import NEEDS, Link

OPEN = {
    "participant": {Link.ANY, Link.PARTICIPANT},
    "locked": {Link.ANY, Link.DEVICE},
    Role.EXAMINER: {Link.ANY, Link.DEVICE, Role.EXAMINER},
    Role.CLINICIAN: {Link.ANY, Link.DEVICE, Role.EXAMINER, Role.CLINICIAN},
    Role.OWNER: {*Link, *Role},
}


def routes_of(app):
    return [name_of(route, method) for route in iter_route_contexts(app.routes) for method in route.methods or [None]]


def test_every_route_is_listed_and_nothing_else_is(room_app):
    assert sorted(routes_of(room_app)) == sorted(NEEDS)


def test_a_route_that_is_not_listed_is_closed(room_app, room):
    room_app.get("/new")(lambda: "open")
    assert room.get("/new").status_code == 403


def test_every_route_against_everyone(room_app, clinic, room, team):
    """The routes themselves are stood in for, so that each answer is the table's alone."""
    guarded = Acting(PlainTextResponse("let in"), room_app, clinic)

    async def as_participant(scope, receive, send):
        await guarded(scope | {"auth": Grant("reader", "/", ("/",))}, receive, send)

    for who, needs in OPEN.items():
        if who in team:
            become(room, team[who])
        statuses = asyncio.run(statuses_of(as_participant if who == "participant" else guarded, dict(room.cookies)))
        refused = 401 if who == "locked" else 403
        assert statuses == {route: 200 if need in needs else refused for route, need in NEEDS.items()}, who


async def statuses_of(app, cookies):
    statuses = {}
    async with AsyncClient(transport=ASGITransport(app), base_url="http://umbo", cookies=cookies) as client:
        for route in NEEDS:
            method, path = re.sub(r"{\w+}", "x", re.sub("^FILES (.*)", r"GET \1/x", route)).split()
            statuses[route] = (await client.request(method, path)).status_code
    return statuses


def test_no_connection_outlasts_a_request():
    """A WebSocket would go on after its screen had locked or its device was signed out."""
    assert {route.split()[0] for route in NEEDS} == {"GET", "POST", "FILES"}


def test_what_confirms_exports_or_deletes_is_beyond_an_examiner():
    for pattern, roles in {
        r"POST .*(confirm|merge|put-back)": {Role.CLINICIAN, Role.OWNER},
        r"delete|\.(zip|csv|json)$| /(people|settings|studies|learning|log)": {Role.OWNER},
    }.items():
        assert {need for route, need in NEEDS.items() if re.search(pattern, route)} <= roles
