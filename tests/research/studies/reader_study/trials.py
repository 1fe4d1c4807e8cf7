"""A synthetic reader study under a clock that the test moves."""

from collections import Counter

from tests.research.studies.sets import synthetic_set
from umbo.research.studies.joining import join
from umbo.research.studies.reader_study.design import Design, create_trial
from umbo.research.studies.reader_study.session import ReaderSession

DAY_S = 86_400


class Trial:
    def __init__(self, store, cases=("normal", "wax", "effusion"), asked=(), **design):
        self.store, self.design, self.now = store, Design(**design), 1_000_000.0
        set_id, self.cases = synthetic_set(store, cases)
        quotas = Counter(case.label for case in self.cases)
        with store.database.writing() as connection:
            self.project = create_trial(connection, "Study", set_id, quotas, self.design, asked=asked)

    def seat(self, *names, group="juniors", since=0.0):
        with self.store.database.writing() as connection:
            added = join(connection, self.project, names, group)
        question = self.project.question
        return [
            ReaderSession(self.store.database, one.id, question, self.design, since, lambda: self.now) for one in added
        ]


def ticket(moment):
    return str(moment.standing.turn.position)


def read_round(sitting, answer):
    """The moments that showed a case, and the one after them."""
    seen, moment = [], sitting.go_on()
    while moment.case:
        seen.append(moment)
        moment = sitting.answer(ticket(moment), answer)
    return seen, moment
