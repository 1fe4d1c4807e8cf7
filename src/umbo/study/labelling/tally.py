"""Every case or cluster of a project with its answers, and what they come to. For the owner's eyes only."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from umbo.records.study_tables.labelling import rulings
from umbo.records.study_tables.shared import answers, study_cases
from umbo.study.labelling.agreement import Agreement, agreement_of
from umbo.study.labelling.consensus import Consensus, Labels, Ruling, Standing, consensus_of
from umbo.study.labelling.labels import labels_of, questions_in
from umbo.study.participants import Participant, participants_of
from umbo.study.projects import Project
from umbo.vocabulary import NO


@dataclass(frozen=True, slots=True)
class Item:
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
    items: Sequence[Item]

    @property
    def standings(self) -> Counter[Standing]:
        return Counter(item.consensus.standing for item in self.items)

    @property
    def answered(self) -> Counter[str]:
        """By labeller."""
        return Counter(labeller for item in self.items for labeller in item.answers)

    def having(self, *standings: Standing) -> list[Item]:
        return [item for item in self.items if item.consensus.standing in standings]

    def agreement(self) -> Agreement:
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
        Item(case, ear, said[case], consensus_of(said[case], questions, awaited=awaited, ruling=ruled.get(case)))
        for case, ear in connection.execute(cases.order_by(study_cases.c.id))
    ]
    return Tally(questions, labellers, items)
