"""Where a trainee stands. It follows from their answers alone, so a reload or a restart changes nothing."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, func, select

from umbo.records.study_tables.shared import answers
from umbo.study.participants import Participant, participants_of
from umbo.study.practice.dealing import Card, Role
from umbo.study.practice.decks import Deck, Pace, load_deck
from umbo.study.practice.repetition import Attempt
from umbo.study.practice.scores import Results
from umbo.study.projects import Project

# Bare columns, since a long history is read for every case.
_HISTORY = (
    select(answers.c.round, answers.c.case_id, answers.c.shown_s, func.json_extract(answers.c.answer, "$.diagnosis"))
    .where(answers.c.participant_id == bindparam("trainee"))
    .order_by(answers.c.round)
)


class Stage(StrEnum):
    BEFORE = "before"
    PRACTICE = "practice"
    AFTER = "after"


@dataclass(frozen=True, slots=True)
class Turn:
    """A case that was put to a trainee."""

    card: Card
    round: str
    shown_s: float

    @property
    def ticket(self) -> str:
        return f"{self.round} {self.shown_s}"


@dataclass(frozen=True, slots=True)
class Standing:
    trainee: Participant
    deck: Deck
    pace: Pace
    attempts: dict[Stage, list[Attempt]]
    waiting: dict[Stage, Turn]
    """Shown and not yet answered."""
    last_practised: Turn | None
    practice_turns: int
    """The highest number so far, of removed cases too."""

    @property
    def test_length(self) -> int:
        return len(self.deck.having(Role.TEST_A))

    @property
    def stage(self) -> Stage:
        """Once begun, a test has to be finished."""
        if not self._has_finished(Stage.BEFORE):
            return Stage.BEFORE
        has_begun = self.attempts[Stage.AFTER] or Stage.AFTER in self.waiting
        return Stage.AFTER if has_begun and not self._has_finished(Stage.AFTER) else Stage.PRACTICE

    @property
    def answers_to_go(self) -> int | None:
        """Until the test after opens. None if it is not ahead."""
        if self.stage is not Stage.PRACTICE or self._has_finished(Stage.AFTER):
            return None
        return max(0, self.pace.practice_answers - len(self.attempts[Stage.PRACTICE]))

    @property
    def results(self) -> Results:
        before, after = (
            self.attempts[test] if self._has_finished(test) else [] for test in (Stage.BEFORE, Stage.AFTER)
        )
        return Results(before, self.attempts[Stage.PRACTICE], after)

    def form_of(self, test: Stage) -> Role:
        """Trainees take turns in which comes first, so that a difference between the two cancels in the class."""
        return Role.TEST_A if (test is Stage.BEFORE) == bool(self.trainee.number % 2) else Role.TEST_B

    def next_in(self, test: Stage) -> Card:
        """In an order of this trainee's own, which is not that of the matching cases in the other test."""
        answered = {attempt.card.id for attempt in self.attempts[test]}
        left = (card for card in self.deck.having(self.form_of(test)) if card.id not in answered)
        return min(left, key=lambda card: hashlib.sha256(f"{self.trainee.id}{card.id}".encode()).digest())

    def _has_finished(self, test: Stage) -> bool:
        return len(self.attempts[test]) >= self.test_length


def practice_round(number: int) -> str:
    return f"{Stage.PRACTICE} {number:07}"


def standing_of(connection: Connection, project: Project, trainee: Participant) -> Standing:
    deck = load_deck(connection, project.id)
    attempts: dict[str, list[Attempt]] = {stage: [] for stage in Stage}
    waiting, last, turns = {}, None, "0"
    for round_, case_id, shown_s, answer in connection.execute(_HISTORY, {"trainee": trainee.id}).all():
        stage, _, number = round_.partition(" ")
        turns = number or turns
        if (card := deck.cards.get(case_id)) is None or card.role is Role.SET_ASIDE:
            continue
        if answer is None:
            waiting[Stage(stage)] = Turn(card, round_, shown_s)
        else:
            attempts[stage].append(Attempt(card, answer))
            last = (card, round_, shown_s) if number else last
    pace = Pace(practice_answers=project.settings["practice_answers"])
    by_stage = {stage: attempts[stage] for stage in Stage}
    return Standing(trainee, deck, pace, by_stage, waiting, last and Turn(*last), int(turns))


def class_of(connection: Connection, project: Project) -> list[Standing]:
    return [standing_of(connection, project, trainee) for trainee in participants_of(connection, project.id)]
