"""What the labellers' answers come to: each item's consensus, the owner's rulings, and how well people agree."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import combinations
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from umbo.arrays import Integers
from umbo.clinic.records.schema import answers, rulings, study_cases
from umbo.core.model.card import DIAGNOSIS
from umbo.io.tables import write_table
from umbo.research.stats.intervals import Bootstrap
from umbo.research.stats.kappa import UNANSWERED, Kappa, kappa_of
from umbo.research.studies.participants import Participant, participants_of
from umbo.research.studies.projects import Answer, Project
from umbo.research.studies.sets import StudyCase
from umbo.vocabulary import NO

CANNOT_BE_JUDGED = "?"
"""A class like any other when agreement is measured. A table reads it as no label."""
_CONFUSIONS_SHOWN = 5

Labels = Mapping[str, str]
"""By question. One that was left open is missing."""


class ConsensusState(StrEnum):
    WAITING = "waiting"
    AGREED = "agreed"
    DISPUTED = "disputed"
    SETTLED = "settled"
    DROPPED = "dropped"


@dataclass(frozen=True, slots=True)
class Ruling:
    """The owner's decision on an item."""

    labels: Labels | None
    """None drops it."""
    basis: str | None = None
    """Of the answers that the owner saw, for a ruling that lapses when they change."""


@dataclass(frozen=True, slots=True)
class Consensus:
    state: ConsensusState
    labels: Labels = field(default_factory=dict)
    """The final labels; while it is disputed, those that nobody disputes."""
    disputed: tuple[str, ...] = ()

    @property
    def is_diagnosis_disputed(self) -> bool:
        return DIAGNOSIS in self.disputed


@dataclass(frozen=True, slots=True)
class TalliedItem:
    id: str
    ear: int
    answers: Mapping[str, Labels]
    consensus: Consensus

    def departs_on(self, question: str) -> bool:
        """Whether someone said what a form that is filled in with the consensus would not show."""
        shown = self.consensus.labels.get(question, NO)
        return any(labels.get(question, shown) != shown for labels in self.answers.values())


@dataclass(frozen=True, slots=True)
class LabellerAgreement:
    questions: Mapping[str, Kappa | None]
    pairs: Mapping[tuple[str, str], Kappa]
    """On the first question, for each two labellers who share an item."""
    confusions: list[tuple[tuple[str, str], int]]
    """The classes of the first question that are most often given to one item, and to how many."""


@dataclass(frozen=True, slots=True)
class Tally:
    """Every item of a project with its answers and consensus. For the owner's eyes only."""

    questions: Sequence[str]
    labellers: Sequence[Participant]
    items: Sequence[TalliedItem]

    @property
    def states(self) -> Counter[ConsensusState]:
        return Counter(item.consensus.state for item in self.items)

    @property
    def answered(self) -> Counter[str]:
        """By labeller."""
        return Counter(labeller for item in self.items for labeller in item.answers)

    def having(self, *states: ConsensusState) -> list[TalliedItem]:
        return [item for item in self.items if item.consensus.state in states]

    def agreement(self) -> LabellerAgreement:
        shared = [item for item in self.items if len(item.answers) > 1]
        return agreement_of([item.answers for item in shared], [item.ear for item in shared], self.questions)


def tally_of(connection: Connection, project: Project) -> Tally:
    labellers, questions = participants_of(connection, project.id), (DIAGNOSIS, *project.question.details)
    said: defaultdict[str, dict[str, Labels]] = defaultdict(dict)
    for row in connection.execute(select(answers).where(answers.c.participant_id.in_(one.id for one in labellers))):
        said[row.case_id][row.participant_id] = labels_of(**row.answer)
    ruled = {
        row.case_id: Ruling(row.labels, row.basis)
        for row in connection.execute(select(rulings).where(rulings.c.project_id == project.id))
    }
    cases = select(study_cases.c.id, study_cases.c.ear).where(study_cases.c.set_id == project.set_id)
    awaited = awaited_labellers(labellers)
    items = [
        TalliedItem(case, ear, said[case], consensus_of(said[case], questions, awaited=awaited, ruling=ruled.get(case)))
        for case, ear in connection.execute(cases.order_by(study_cases.c.id))
    ]
    return Tally(questions, labellers, items)


def consensus_of(
    answers: Mapping[str, Labels],
    questions: Sequence[str],
    *,
    awaited: Collection[str],
    ruling: Ruling | None = None,
    fewest: int = 2,
) -> Consensus:
    """`answers` are by labeller. Only unanimity agrees, and a label needs `fewest` people behind it.

    To leave a question open disputes nothing.
    """
    given = {name: [labels[name] for labels in answers.values() if name in labels] for name in questions}
    disputed = tuple(name for name, values in given.items() if len(set(values)) > 1)
    if ruling and ruling.basis in (None, basis_of(answers)):
        return Consensus(
            ConsensusState.DROPPED if ruling.labels is None else ConsensusState.SETTLED, ruling.labels or {}, disputed
        )
    if len(answers) < fewest or any(labeller not in answers for labeller in awaited):
        return Consensus(ConsensusState.WAITING)
    agreed = {name: values[0] for name, values in given.items() if len(values) >= fewest and name not in disputed}
    return Consensus(ConsensusState.DISPUTED if disputed else ConsensusState.AGREED, agreed, disputed)


def awaited_labellers(labellers: Sequence[Participant]) -> list[str]:
    """Nothing waits for someone whose link is revoked. Their answers still count."""
    return [one.id for one in labellers if one.key]


def basis_of(answers: Mapping[str, Labels]) -> str:
    return hashlib.sha256(json.dumps(answers, sort_keys=True).encode()).hexdigest()[:16]


def labels_of(diagnosis: str | None, findings: Mapping[str, str]) -> Labels:
    return {DIAGNOSIS: diagnosis or CANNOT_BE_JUDGED, **findings}


def as_answer(labels: Labels) -> Answer:
    """Without a diagnosis, the form has none chosen."""
    findings = dict(labels)
    diagnosis = findings.pop(DIAGNOSIS, "")
    return Answer(diagnosis=None if diagnosis == CANNOT_BE_JUDGED else diagnosis, findings=findings)


def write_labeller_answers(path: Path, tally: Tally, cases: Sequence[StudyCase]) -> None:
    """A row for each labeller and case."""
    files, names = {case.id: case.name for case in cases}, {one.id: one.name for one in tally.labellers}
    rows = (
        {"file": files[item.id], "labeller": names[labeller], "consensus": item.consensus.state, **labels}
        for item in tally.items
        for labeller, labels in item.answers.items()
    )
    write_table(path, ("file", "labeller", "consensus", *tally.questions), rows)


def settle(connection: Connection, project: Project, case_id: str, answer: Answer, basis: str) -> None:
    checked = project.question.checked(answer)
    _rule_on_one(connection, project, case_id, Ruling(labels_of(checked.diagnosis, checked.findings), basis))


def drop(connection: Connection, project: Project, case_id: str) -> None:
    _rule_on_one(connection, project, case_id, Ruling(None))


def reopen(connection: Connection, project: Project, case_id: str) -> None:
    connection.execute(delete(rulings).filter_by(project_id=project.id, case_id=case_id))


def drop_disputed(connection: Connection, project: Project) -> int:
    """Keep only complete agreement, as the Asan study did. Returns how many went."""
    disputed = tally_of(connection, project).having(ConsensusState.DISPUTED)
    return _rule(connection, project, {item.id: Ruling(None) for item in disputed})


def keep_undisputed(connection: Connection, project: Project) -> int:
    """Where the diagnosis is agreed, leave the disputed findings and features unknown."""
    settled = {
        item.id: Ruling(item.consensus.labels, basis_of(item.answers))
        for item in tally_of(connection, project).having(ConsensusState.DISPUTED)
        if not item.consensus.is_diagnosis_disputed
    }
    return _rule(connection, project, settled)


def reopen_dropped(connection: Connection, project: Project) -> int:
    return connection.execute(delete(rulings).filter_by(project_id=project.id, labels=None)).rowcount


def _rule_on_one(connection: Connection, project: Project, case_id: str, ruling: Ruling) -> None:
    """The case may have been withdrawn since it was shown."""
    if connection.scalar(select(study_cases.c.set_id).where(study_cases.c.id == case_id)) == project.set_id:
        _rule(connection, project, {case_id: ruling})


def _rule(connection: Connection, project: Project, by_case: Mapping[str, Ruling]) -> int:
    rows = [
        {"project_id": project.id, "case_id": case_id, "labels": ruling.labels, "basis": ruling.basis}
        for case_id, ruling in by_case.items()
    ]
    if rows:
        connection.execute(insert(rulings).prefix_with("OR REPLACE"), rows)
    return len(rows)


def agreement_of(
    items: Sequence[Mapping[str, Labels]], ears: Sequence[int], questions: Sequence[str]
) -> LabellerAgreement:
    """Each item's answers are by labeller. Intervals draw the items of one ear together."""
    labellers = sorted({labeller for answers in items for labeller in answers})
    bootstrap = Bootstrap(np.array(ears))
    tables = {question: _numbered(items, labellers, question) for question in questions}
    pairs = {
        (labellers[one], labellers[other]): kappa
        for one, other in combinations(range(len(labellers)), 2)
        if (kappa := kappa_of(tables[questions[0]][:, [one, other]], bootstrap))
    }
    confusions = Counter(
        pair
        for answers in items
        for pair in combinations(sorted({labels[questions[0]] for labels in answers.values()}), 2)
    )
    kappas = {question: kappa_of(table, bootstrap) for question, table in tables.items()}
    return LabellerAgreement(kappas, pairs, confusions.most_common(_CONFUSIONS_SHOWN))


def _numbered(items: Sequence[Mapping[str, Labels]], labellers: Sequence[str], question: str) -> Integers:
    numbers: dict[str, int] = {}
    table = np.full((len(items), len(labellers)), UNANSWERED)
    for row, item in enumerate(items):
        for column, labeller in enumerate(labellers):
            if given := item.get(labeller, {}).get(question):
                table[row, column] = numbers.setdefault(given, len(numbers))
    return table
