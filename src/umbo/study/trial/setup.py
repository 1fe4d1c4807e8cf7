"""Create a reader study, and give each reader their order of rounds and cases."""

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from sqlalchemy import Connection, func, insert, select

from umbo.errors import UmboError
from umbo.records.study_tables.shared import drawn_cases, participants, study_cases, turns
from umbo.study.cases import CaseSet, StudyCase, case_from, cases_of, load_set
from umbo.study.participants import participants_of
from umbo.study.projects import Project, add_project
from umbo.study.question import Question, in_clinical_order, question_for
from umbo.study.trial.design import Design, Round
from umbo.study.trial.drawing import draw, pool_of, reference_of

Item = TypeVar("Item")

_CHANCE = random.SystemRandom()


def create_trial(
    connection: Connection,
    name: str,
    set_id: str,
    quotas: Mapping[str, int],
    design: Design,
    *,
    asked: Collection[str] = (),
    vouched: bool = False,
) -> Project:
    """`asked` are findings and drum features. `vouched` says that a model without hashes never saw these cases."""
    case_set, cases = load_set(connection, set_id), cases_of(connection, set_id)
    pool = pool_of(cases, case_set.classes)
    if not (pool.is_checked or vouched):
        raise UmboError("This model's file does not tell what it was trained on. Confirm that it was not these cases.")
    drawn = draw(pool, quotas, design.seed)
    if sum(count > 0 for count in quotas.values()) < 2:
        raise UmboError("Draw cases of at least two diagnoses.")
    known = question_for(cases)
    question = Question(
        # All of the model's classes: its advice can then always be taken, and the choices do not hint at it.
        diagnoses=in_clinical_order({*case_set.classes, *(reference_of(case, case_set.classes) for case in drawn)}),
        findings=tuple(name for name in known.findings if name in asked),
        features=tuple(name for name in known.features if name in asked),
    )
    project = add_project(connection, "trial", name, set_id, question, design.model_dump())
    rows = [{"project_id": project.id, "case_id": case.id, "number": number} for number, case in enumerate(drawn, 1)]
    connection.execute(insert(drawn_cases), rows)
    return project


def outdated_reading(case_set: CaseSet, model_in_use: str) -> str | None:
    """A study of a model other than the one that is switched on would come as a surprise."""
    if case_set.model == model_in_use:
        return None
    return (
        f"These cases were read by the model {case_set.model}, and Umbo now uses {model_in_use}. "
        "Import them again, or go back to that model."
    )


def cases_drawn(connection: Connection, project: Project) -> dict[int, StudyCase]:
    """By their number in the study. Those withdrawn since are missing."""
    query = select(study_cases, drawn_cases.c.number).join(drawn_cases).where(drawn_cases.c.project_id == project.id)
    return {row["number"]: case_from(row) for row in connection.execute(query.order_by("number")).mappings()}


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
