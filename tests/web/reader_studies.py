"""Reader studies made through the app's own routes, for tests and benchmarks."""

import re
from collections import Counter

from tests.research.studies.sets import synthetic_set
from umbo.core.model.model import load_model


def new_reader_study(owner, store, cases, readers=("Ada",), *, pixels=None, **design):
    """Draws every case. Returns the study's page, and the cases."""
    set_id, made = synthetic_set(store, cases, model=load_model().file.identity, pixels=pixels)
    form = {"name": "Spring study", "set_id": set_id, "quotas": Counter(case.label for case in made), "wait_days": 0}
    url = owner.post("/studies/trial", json=form | design).raise_for_status().json()["go"]
    add_readers(owner, url, readers)
    return url, made


def add_readers(owner, url, names, group="juniors"):
    people = {"names": "\n".join(names), "group": group}
    owner.post(f"/studies/projects/{url.rpartition('/')[2]}/participants", json=people).raise_for_status()


def links_on(owner, url):
    return re.findall(r'data-copy-link="([^"]+)"', owner.get(url).raise_for_status().text)


def submission(screen, diagnosis="wax", **more):
    return {"ticket": screen["ticket"], "answer": {"diagnosis": diagnosis}} | more
