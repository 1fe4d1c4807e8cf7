"""A trainee's progress and a class's, from their answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from umbo.stats.intervals import Estimate, mean_of
from umbo.study.practice.dealing import Card
from umbo.study.practice.repetition import GAPS, Attempt, streaks_since_a_miss

RECENT = 20
_RUN, _MOST_RUNS = 10, 12


@dataclass(frozen=True, slots=True)
class Score:
    right: int
    asked: int

    @property
    def share(self) -> float:
        return self.right / self.asked if self.asked else 0.0


def score(attempts: Iterable[Attempt], label: str | None = None) -> Score:
    marks = [attempt.is_right for attempt in attempts if label in (None, attempt.card.label)]
    return Score(sum(marks), len(marks))


@dataclass(frozen=True, slots=True)
class Results:
    """Of one trainee, or of several together. A test is empty until it is finished."""

    before: Sequence[Attempt]
    practice: Sequence[Attempt]
    after: Sequence[Attempt]

    @property
    def change(self) -> float | None:
        return score(self.after).share - score(self.before).share if self.before and self.after else None

    @property
    def recent(self) -> Score:
        return score(self.practice[-RECENT:])

    @property
    def runs(self) -> list[Score]:
        """Practice in whole runs of ten answers, or of a multiple of ten once there are many."""
        length = _RUN * (len(self.practice) // (_RUN * (_MOST_RUNS + 1)) + 1)
        return [score(self.practice[end - length : end]) for end in range(length, len(self.practice) + 1, length)]

    @property
    def to_revisit(self) -> int:
        return sum(run < len(GAPS) for run in streaks_since_a_miss(self.practice).values())

    def scores(self, label: str | None = None) -> tuple[Score, Score, Score]:
        """Before, in practice and after."""
        return score(self.before, label), score(self.practice, label), score(self.after, label)

    def confusions(self, most: int = 5) -> list[tuple[str, str, int]]:
        """In practice: the reference, what it was taken for, and how often."""
        counts = Counter((attempt.card.label, attempt.answer) for attempt in self.practice if not attempt.is_right)
        return [(label, answer, count) for (label, answer), count in counts.most_common(most)]


def together(class_: Sequence[Results]) -> Results:
    """The tests are of those who finished both, so that before and after are the same people."""
    finished = [one for one in class_ if one.change is not None]
    return Results(
        [attempt for one in finished for attempt in one.before],
        [attempt for one in class_ for attempt in one.practice],
        [attempt for one in finished for attempt in one.after],
    )


def mean_change(class_: Iterable[Results]) -> Estimate | None:
    """With the paired t interval over trainees. None unless their changes differ, as the interval needs."""
    changes = [round(change, 9) for one in class_ if (change := one.change) is not None]
    return mean_of(changes, -1, 1) if len(set(changes)) > 1 else None


def hardest(class_: Iterable[Results], most: int = 6) -> list[tuple[Card, Score]]:
    """The practice cases that most trainees missed at first sight."""
    first: defaultdict[Card, list[Attempt]] = defaultdict(list)
    for one in class_:
        for card, attempt in {attempt.card: attempt for attempt in reversed(one.practice)}.items():
            first[card].append(attempt)
    missed = [(card, found) for card, own in first.items() if (found := score(own)).right < found.asked]
    return sorted(missed, key=lambda item: (item[1].right - item[1].asked, item[1].share, item[0].id))[:most]
