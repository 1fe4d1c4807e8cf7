"""Where a project's and a participant's pages are, and what a link opens."""

from collections.abc import Iterable

from starlette.requests import HTTPConnection

from umbo.records import Store
from umbo.study.participants import Participant, holder_of
from umbo.study.projects import Project
from umbo.web.access import Grant, sign_in_link


def page_of(project: Project) -> str:
    return f"/studies/{project.use}/{project.id}"


def home_of(participant: Participant) -> str:
    return f"/take/{participant.door}/"


def grant_for(store: Store, key: str) -> Grant | None:
    """Their own pages, and the scripts and styles, which hold no data."""
    with store.database.reading() as connection:
        holder = holder_of(connection, key)
    if holder is None:
        return None
    return Grant(f"participant {holder.id}", home_of(holder), (home_of(holder), "/static/", "/style.css"))


def links_for(request: HTTPConnection, participants: Iterable[Participant]) -> dict[str, str]:
    """By id, at the address that other computers can reach, where there is one."""
    network = getattr(request.app.state, "network", None)
    origin = network.origins[0] if network and request.url.scheme == "http" else str(request.base_url).rstrip("/")
    return {one.id: sign_in_link(origin, one.key) for one in participants if one.key}
