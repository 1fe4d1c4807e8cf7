"""Every item of a project with its answers and the owner's rulings. For the owner's eyes only."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from umbo.clinic.records.schema import answers, rulings, study_cases
from umbo.io.tables import write_table
from umbo.research.studies.labelling.agreement import LabellerAgreement, agreement_of
from umbo.research.studies.labelling.consensus import (
    Consensus,
    ConsensusState,
    Labels,
    Ruling,
    basis_of,
    consensus_of,
    labels_of,
    questions_in,
)
from umbo.research.studies.participants import Participant, participants_of
from umbo.research.studies.projects import Answer, Project
from umbo.research.studies.sets import StudyCase
from umbo.vocabulary import NO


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
class Tally:
    questions: Sequence[str]
    labellers: Sequence[Participant]
    items: Sequence[TalliedItem]

    @property
    def standings(self) -> Counter[ConsensusState]:
        return Counter(item.consensus.standing for item in self.items)

    @property
    def answered(self) -> Counter[str]:
        """By labeller."""
        return Counter(labeller for item in self.items for labeller in item.answers)

    def having(self, *standings: ConsensusState) -> list[TalliedItem]:
        return [item for item in self.items if item.consensus.standing in standings]

    def agreement(self) -> LabellerAgreement:
        shared = [item for item in self.items if len(item.answers) > 1]
        return agreement_of([item.answers for item in shared], [item.ear for item in shared], self.questions)


def still_labelling(labellers: Sequence[Participant]) -> list[str]:
    """Nothing waits for someone whose link is revoked. Their answers still count."""
    return [one.id for one in labellers if one.key]


def tally_of(connection: Connection, project: Project) -> Tally:
    labellers, questions = participants_of(connection, project.id), questions_in(project.question)
    said: defaultdict[str, dict[str, Labels]] = defaultdict(dict)
    for row in connection.execute(select(answers).where(answers.c.participant_id.in_(one.id for one in labellers))):
        said[row.case_id][row.participant_id] = labels_of(**row.answer)
    ruled = {
        row.case_id: Ruling(row.labels, row.basis)
        for row in connection.execute(select(rulings).where(rulings.c.project_id == project.id))
    }
    cases = select(study_cases.c.id, study_cases.c.ear).where(study_cases.c.set_id == project.set_id)
    awaited = still_labelling(labellers)
    items = [
        TalliedItem(case, ear, said[case], consensus_of(said[case], questions, awaited=awaited, ruling=ruled.get(case)))
        for case, ear in connection.execute(cases.order_by(study_cases.c.id))
    ]
    return Tally(questions, labellers, items)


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


def write_answers(path: Path, tally: Tally, cases: Sequence[StudyCase]) -> None:
    """A row for each labeller and case."""
    files, names = {case.id: case.name for case in cases}, {one.id: one.name for one in tally.labellers}
    rows = (
        {"file": files[item.id], "labeller": names[labeller], "consensus": item.consensus.standing, **labels}
        for item in tally.items
        for labeller, labels in item.answers.items()
    )
    write_table(path, ("file", "labeller", "consensus", *tally.questions), rows)
