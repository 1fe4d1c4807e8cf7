"""A labelling project, driven by the requests that its pages send."""

import re

from umbo.research.studies.participants import participants_of
from umbo.research.studies.projects import load_project

FORM = {
    "diagnoses": ["normal", "wax", "effusion"],
    "findings": ["tube"],
    "features": ["position"],
    "labellers": "Ann\nBo",
}


class Labelling:
    def __init__(self, client, store, page):
        self.client, self.store, self.page = client, store, page
        with store.database.reading() as connection:
            self.project = load_project(connection, page.rpartition("/")[2])

    @classmethod
    def start(cls, client, store, set_id, **changes):
        return cls(
            client, store, client.post("/studies/labelling/new", json=FORM | {"set_id": set_id} | changes).json()["go"]
        )

    @property
    def people(self):
        with self.store.database.reading() as connection:
            return {one.name: one for one in participants_of(connection, self.project.id)}

    def home(self, name):
        """No name is the owner."""
        return f"/take/{self.people[name].page_id}/" if name else f"{self.page}/review/"

    def screen(self, name=None):
        return self.client.get(f"{self.home(name)}screen").json()

    def act(self, name, action):
        return self.client.post(f"{self.home(name)}act", json={"action": action}).json()

    def answer(self, name, ticket, diagnosis, action="", **findings):
        submission = {"ticket": ticket, "answer": {"diagnosis": diagnosis, "findings": findings}, "action": action}
        return self.client.post(f"{self.home(name)}answer", json=submission).json()

    def label_all(self, name, answers):
        """By case: a diagnosis, or a dict with findings too."""
        screen = self.screen(name)
        while ticket := screen["ticket"]:
            given = answers[ticket]
            screen = self.answer(name, ticket, **given if isinstance(given, dict) else {"diagnosis": given})

    def download(self, name, folder):
        response = self.client.post(f"{self.page}/{name}")
        assert response.status_code == 200, response.text
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(response.content)
        return folder / name

    def totals(self):
        found = re.findall(r"<dt>(\w+)</dt><dd>(\d+)</dd>", self.client.get(self.page).text)
        return {words: int(count) for words, count in found if count != "0"}


def action_of(screen, words):
    return re.search(rf'data-action="([^"]*)"[^>]*>{words}<', screen["html"])[1]
