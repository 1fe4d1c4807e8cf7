"""Give each reader their order of rounds and cases."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Connection, func, insert, select

from umbo.errors import UmboError
from umbo.records.study_tables.shared import drawn_cases, participants, turns
from umbo.study.participants import participants_of
from umbo.study.projects import Project
from umbo.study.trial.design import Design, Round

Item = TypeVar("Item")

_CHANCE = random.SystemRandom()


def first_rounds(connection: Connection, project: Project) -> dict[str, Round]:
    """By participant."""
    # SQLite takes a bare column from the row that holds the minimum.
    query = select(turns.c.participant_id, turns.c.round, func.min(turns.c.position)).join(participants)
    rows = connection.execute(query.where(participants.c.project_id == project.id).group_by(turns.c.participant_id))
    return {reader: Round(first) for reader, first, _ in rows}


def enrol_newcomers(connection: Connection, project: Project) -> None:
    """Counterbalancing keeps the two orders even within each group, then overall, and leaves the rest to chance."""
    readers, firsts = participants_of(connection, project.id), first_rounds(connection, project)
    cases = connection.scalars(select(drawn_cases.c.case_id).where(drawn_cases.c.project_id == project.id)).all()
    if not cases:
        raise UmboError("Every case of this study has been withdrawn.")
    openers = list(Round) if Design(**project.settings).counterbalanced else [Round.UNAIDED]
    for reader in _shuffled([one for one in readers if one.id not in firsts]):
        in_group = Counter(firsts.get(one.id) for one in readers if one.group == reader.group)
        overall = Counter(firsts.values())
        first = firsts[reader.id] = min(_shuffled(openers), key=lambda one: (in_group[one], overall[one]))
        (second,) = set(Round) - {first}
        order = again = _shuffled(cases)
        while again == order and len(cases) > 1:
            again = _shuffled(cases)
        sequence = [(first, case) for case in order] + [(second, case) for case in again]
        rows = [
            {"participant_id": reader.id, "position": position, "round": round_, "case_id": case}
            for position, (round_, case) in enumerate(sequence)
        ]
        connection.execute(insert(turns), rows)


def _shuffled(items: Sequence[Item]) -> list[Item]:
    return _CHANCE.sample(items, len(items))
