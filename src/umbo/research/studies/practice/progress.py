"""A trainee's progress. It follows from their answers alone, so a reload or a restart changes nothing."""

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from sqlalchemy import Connection, bindparam, func, select

from umbo.clinic.records.schema import answers
from umbo.io.tables import write_table
from umbo.research.stats.intervals import Estimate, mean_of
from umbo.research.studies.participants import Participant, participants_of
from umbo.research.studies.practice.decks import Deck, DeckCase, Pace, Role, load_deck
from umbo.research.studies.projects import Project
from umbo.vocabulary import agrees

GAPS = (4, 12, 36)
"""A missed case is due after so many others: at first, then after one and after two right answers in a row."""
_REVIEW_SHARE = 0.5  # at most, so that a run of errors cannot shut out new cases
_RESTING = 3  # the latest ears, whose labels are still in mind
_FADING = 0.95  # of a confusion, with each answer
_PULL = 1.0  # one fresh confusion doubles the chance of both its conditions
_MISSED_WEIGHT = 8  # against a case that was never missed, and halved by each right answer


@dataclass(frozen=True, slots=True)
class Attempt:
    card: DeckCase
    answer: str

    @property
    def is_right(self) -> bool:
        return agrees(self.answer, self.card.label)


def next_card(
    cards: Sequence[DeckCase], attempts: Sequence[Attempt], rng: random.Random, shown: Collection[int]
) -> DeckCase:
    """`shown` holds the ears that were just on the screen as look-alikes.

    Every choice is a draw, so that a case's place in the order does not tell its answer.
    """
    rested = _rested(cards, attempts, shown)
    last_asked = {attempt.card.id: turn for turn, attempt in enumerate(attempts)}
    streaks = streaks_since_a_miss(attempts)
    owed = {id_: len(attempts) - 1 - last_asked[id_] >= GAPS[run] for id_, run in streaks.items() if run < len(GAPS)}
    due = [card for card in rested if owed.get(card.id)]
    if due and rng.random() < _REVIEW_SHARE:
        return rng.choices(due, [1 / GAPS[streaks[card.id]] for card in due])[0]

    pull = _confusion(attempts)
    if unseen := [card for card in rested if card.id not in last_asked]:
        met = {attempt.card.ear for attempt in attempts}
        by_label = defaultdict(list)
        for card in unseen:
            by_label[card.label].append(card)
        (label,) = rng.choices(list(by_label), [1 + _PULL * pull[label] for label in by_label])
        return rng.choice([card for card in by_label[label] if card.ear not in met] or by_label[label])

    def weight(card: DeckCase) -> float:
        missed = max(1, _MISSED_WEIGHT >> streaks[card.id]) if card.id in streaks else 1
        return missed * (1 + _PULL * pull[card.label]) * (len(attempts) - last_asked[card.id])

    return rng.choices(rested, [weight(card) for card in rested])[0]


def streaks_since_a_miss(attempts: Sequence[Attempt]) -> dict[str, int]:
    """For each case that was ever missed, the right answers since."""
    streaks: dict[str, int] = {}
    for attempt in attempts:
        if not attempt.is_right:
            streaks[attempt.card.id] = 0
        elif attempt.card.id in streaks:
            streaks[attempt.card.id] += 1
    return streaks


def _rested(cards: Sequence[DeckCase], attempts: Sequence[Attempt], shown: Collection[int]) -> Sequence[DeckCase]:
    """A small deck gives up the older of its restrictions first."""
    latest = [attempt.card.ear for attempt in attempts[-_RESTING:]]
    for barred in ({*latest, *shown}, {*latest[-1:], *shown}, set(latest[-1:])):
        if rested := [card for card in cards if card.ear not in barred]:
            return rested
    return cards


def _confusion(attempts: Sequence[Attempt]) -> Counter[str]:
    """An error counts for the true condition and for the one that it was taken for."""
    pull: Counter[str] = Counter()
    for age, attempt in enumerate(reversed(attempts)):
        if not attempt.is_right:
            pull.update(dict.fromkeys((attempt.card.label, attempt.answer), _FADING**age))
    return pull


RECENT = 20
_RUN, _MOST_RUNS = 10, 12


@dataclass(frozen=True, slots=True)
class PracticeScore:
    right: int
    asked: int

    @property
    def share(self) -> float:
        return self.right / self.asked if self.asked else 0.0


def score(attempts: Iterable[Attempt], label: str | None = None) -> PracticeScore:
    marks = [attempt.is_right for attempt in attempts if label in (None, attempt.card.label)]
    return PracticeScore(sum(marks), len(marks))


@dataclass(frozen=True, slots=True)
class PracticeResults:
    """Of one trainee, or of several together. A test is empty until it is finished."""

    before: Sequence[Attempt]
    practice: Sequence[Attempt]
    after: Sequence[Attempt]

    @property
    def change(self) -> float | None:
        return score(self.after).share - score(self.before).share if self.before and self.after else None

    @property
    def recent(self) -> PracticeScore:
        return score(self.practice[-RECENT:])

    @property
    def runs(self) -> list[PracticeScore]:
        """Practice in whole runs of ten answers, or of a multiple of ten once there are many."""
        length = _RUN * (len(self.practice) // (_RUN * (_MOST_RUNS + 1)) + 1)
        return [score(self.practice[end - length : end]) for end in range(length, len(self.practice) + 1, length)]

    @property
    def to_revisit(self) -> int:
        return sum(run < len(GAPS) for run in streaks_since_a_miss(self.practice).values())

    def scores(self, label: str | None = None) -> tuple[PracticeScore, PracticeScore, PracticeScore]:
        """Before, in practice and after."""
        return score(self.before, label), score(self.practice, label), score(self.after, label)

    def confusions(self, most: int = 5) -> list[tuple[str, str, int]]:
        """In practice: the reference, what it was taken for, and how often."""
        counts = Counter((attempt.card.label, attempt.answer) for attempt in self.practice if not attempt.is_right)
        return [(label, answer, count) for (label, answer), count in counts.most_common(most)]


def together(class_: Sequence[PracticeResults]) -> PracticeResults:
    """The tests are of those who finished both, so that before and after are the same people."""
    finished = [one for one in class_ if one.change is not None]
    return PracticeResults(
        [attempt for one in finished for attempt in one.before],
        [attempt for one in class_ for attempt in one.practice],
        [attempt for one in finished for attempt in one.after],
    )


def mean_change(class_: Iterable[PracticeResults]) -> Estimate | None:
    """With the paired t interval over trainees. None unless their changes differ, as the interval needs."""
    changes = [round(change, 9) for one in class_ if (change := one.change) is not None]
    return mean_of(changes, -1, 1) if len(set(changes)) > 1 else None


def hardest(class_: Iterable[PracticeResults], most: int = 6) -> list[tuple[DeckCase, PracticeScore]]:
    """The practice cases that most trainees missed at first sight."""
    first: defaultdict[DeckCase, list[Attempt]] = defaultdict(list)
    for one in class_:
        for card, attempt in {attempt.card: attempt for attempt in reversed(one.practice)}.items():
            first[card].append(attempt)
    missed = [(card, found) for card, own in first.items() if (found := score(own)).right < found.asked]
    return sorted(missed, key=lambda item: (item[1].right - item[1].asked, item[1].share, item[0].id))[:most]


# Bare columns, since a long history is read for every case.
_HISTORY = (
    select(answers.c.round, answers.c.case_id, answers.c.shown_s, func.json_extract(answers.c.answer, "$.diagnosis"))
    .where(answers.c.participant_id == bindparam("trainee"))
    .order_by(answers.c.round)
)


class PracticeStage(StrEnum):
    BEFORE = "before"
    PRACTICE = "practice"
    AFTER = "after"


@dataclass(frozen=True, slots=True)
class PracticeTurn:
    """A case that was put to a trainee."""

    card: DeckCase
    round: str
    shown_s: float

    @property
    def ticket(self) -> str:
        return f"{self.round} {self.shown_s}"


@dataclass(frozen=True, slots=True)
class TraineeProgress:
    trainee: Participant
    deck: Deck
    pace: Pace
    attempts: dict[PracticeStage, list[Attempt]]
    waiting: dict[PracticeStage, PracticeTurn]
    """Shown and not yet answered."""
    last_practised: PracticeTurn | None
    practice_turns: int
    """The highest number so far, of removed cases too."""

    @property
    def test_length(self) -> int:
        return len(self.deck.having(Role.TEST_A))

    @property
    def stage(self) -> PracticeStage:
        """Once begun, a test has to be finished."""
        if not self._has_finished(PracticeStage.BEFORE):
            return PracticeStage.BEFORE
        has_begun = self.attempts[PracticeStage.AFTER] or PracticeStage.AFTER in self.waiting
        return (
            PracticeStage.AFTER if has_begun and not self._has_finished(PracticeStage.AFTER) else PracticeStage.PRACTICE
        )

    @property
    def answers_to_go(self) -> int | None:
        """Until the test after opens. None if it is not ahead."""
        if self.stage is not PracticeStage.PRACTICE or self._has_finished(PracticeStage.AFTER):
            return None
        return max(0, self.pace.practice_answers - len(self.attempts[PracticeStage.PRACTICE]))

    @property
    def results(self) -> PracticeResults:
        before, after = (
            self.attempts[test] if self._has_finished(test) else []
            for test in (PracticeStage.BEFORE, PracticeStage.AFTER)
        )
        return PracticeResults(before, self.attempts[PracticeStage.PRACTICE], after)

    def form_of(self, test: PracticeStage) -> Role:
        """Trainees take turns in which comes first, so that a difference between the two cancels in the class."""
        return Role.TEST_A if (test is PracticeStage.BEFORE) == bool(self.trainee.number % 2) else Role.TEST_B

    def next_in(self, test: PracticeStage) -> DeckCase:
        """In an order of this trainee's own, which is not that of the matching cases in the other test."""
        answered = {attempt.card.id for attempt in self.attempts[test]}
        left = (card for card in self.deck.having(self.form_of(test)) if card.id not in answered)
        return min(left, key=lambda card: hashlib.sha256(f"{self.trainee.id}{card.id}".encode()).digest())

    def _has_finished(self, test: PracticeStage) -> bool:
        return len(self.attempts[test]) >= self.test_length


def practice_round(number: int) -> str:
    return f"{PracticeStage.PRACTICE} {number:07}"


def standing_of(connection: Connection, project: Project, trainee: Participant) -> TraineeProgress:
    deck = load_deck(connection, project.id)
    attempts: dict[str, list[Attempt]] = {stage: [] for stage in PracticeStage}
    waiting, last, turns = {}, None, "0"
    for round_, case_id, shown_s, answer in connection.execute(_HISTORY, {"trainee": trainee.id}).all():
        stage, _, number = round_.partition(" ")
        turns = number or turns
        if (card := deck.cards.get(case_id)) is None or card.role is Role.SET_ASIDE:
            continue
        if answer is None:
            waiting[PracticeStage(stage)] = PracticeTurn(card, round_, shown_s)
        else:
            attempts[stage].append(Attempt(card, answer))
            last = (card, round_, shown_s) if number else last
    pace = Pace(practice_answers=project.settings["practice_answers"])
    by_stage = {stage: attempts[stage] for stage in PracticeStage}
    return TraineeProgress(trainee, deck, pace, by_stage, waiting, last and PracticeTurn(*last), int(turns))


def class_of(connection: Connection, project: Project) -> list[TraineeProgress]:
    return [standing_of(connection, project, trainee) for trainee in participants_of(connection, project.id)]


_COLUMNS = (
    "trainee",
    "first_test",
    *(f"{part}_{what}" for part in PracticeStage for what in ("right", "asked")),
    "change",
)


def write_progress(path: Path, class_: Iterable[TraineeProgress]) -> None:
    write_table(path, _COLUMNS, map(_row, class_))


def _row(standing: TraineeProgress) -> dict[str, object]:
    results = standing.results
    row: dict[str, object] = {
        "trainee": standing.trainee.name,
        "first_test": standing.form_of(PracticeStage.BEFORE) if standing.test_length else None,
        "change": results.change and round(results.change, 4),
    }
    for part, found in zip(PracticeStage, results.scores(), strict=True):
        if found.asked:
            row |= {f"{part}_right": found.right, f"{part}_asked": found.asked}
    return row
