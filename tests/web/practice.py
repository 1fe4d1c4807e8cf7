"""A deck made through the app's own routes, and a trainee who keeps all that reaches them."""

import base64
import re

from tests.web.reader_studies import add_readers
from umbo.research.studies.participants import participants_of
from umbo.research.studies.practice.decks import load_deck
from umbo.research.studies.sets import cases_of


class PracticeClass:
    def __init__(self, owner, store, set_id, trainees=("Ada",), **plan):
        self.owner, self.store = owner, store
        form = {"name": "Autumn class", "set_id": set_id} | plan
        self.url = owner.post("/studies/practice/new", json=form).raise_for_status().json()["go"]
        self.id = self.url.rpartition("/")[2]
        add_readers(owner, self.url, trainees, group="")
        with store.database.reading() as connection:
            self.cases = {case.id: case for case in cases_of(connection, set_id)}
            self.cards = load_deck(connection, self.id).cases
            self.trainees = [Trainee(self, one) for one in participants_of(connection, self.id)]
        self._by_bytes = {store.media.path(one.picture).read_bytes(): one for one in self.cases.values()}

    def case_in(self, html):
        return self._by_bytes[base64.b64decode(re.search(r'data:image/jpeg;base64,([^"]+)', html)[1])]

    def having(self, *roles):
        return [self.cases[card.id] for card in self.cards.values() if card.role in roles]


class Trainee:
    def __init__(self, practice, participant):
        self.practice, self.participant, self.client = practice, participant, practice.owner
        self.home = f"/take/{participant.page_id}/"
        self.screens = []

    @property
    def html(self):
        return self.screens[-1]["html"]

    @property
    def case(self):
        return self.practice.case_in(self.html)

    def load(self):
        return self._keep(self.client.get(f"{self.home}screen"))

    def act(self, action):
        return self._keep(self.client.post(f"{self.home}act", json={"action": action}))

    def answer(self, diagnosis=None, *, ticket=None, **findings):
        """Rightly, unless told otherwise."""
        answer = {"diagnosis": diagnosis or self.case.label, "findings": findings}
        submission = {"ticket": ticket or self.screens[-1]["ticket"], "answer": answer}
        return self._keep(self.client.post(f"{self.home}answer", json=submission))

    def take_test(self, action, say=lambda _: None):
        """A whole test. Returns its cases."""
        cases, screen = [], self.act(action)
        while screen["ticket"]:
            cases.append(self.case)
            screen = self.answer(say(cases[-1]))
        return cases

    def practise(self, count, say=lambda _: None):
        cases = []
        for _ in range(count):
            self.act("next")
            cases.append(self.case)
            self.answer(say(cases[-1]))
        return cases

    def _keep(self, response):
        self.screens.append(response.raise_for_status().json())
        return self.screens[-1]


def words_of(html):
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())
