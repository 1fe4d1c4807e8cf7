"""How a model does on a clinic's cases, before and after."""

from collections import Counter
from collections.abc import Sequence

from umbo.adaptation.examples import Example
from umbo.arrays import Floats
from umbo.evaluation.overlap import overlap_in_words, unchecked_in_words
from umbo.model.card import Thresholds, Value
from umbo.reading.verdict import judge_impression
from umbo.vocabulary import Condition, agrees, title_of

FEWEST_EARS = 10


class Score(Value):
    """Counts of cases."""

    likeliest_right: int
    read: int
    read_right: int
    diseased_read_as_normal: int


class Outcome(Value):
    """`after` is cross-validated: no case is scored by a head that learned from its ear."""

    cases: int
    ears: int
    counts: dict[str, int]
    new_classes: tuple[str, ...]
    set_aside: dict[str, int]
    near_copies: int | None
    """Of the starting model's training pictures. None when that cannot be checked."""
    tested: int
    """The cases in `before` and `after`: those whose ears are new to the starting model, unless they are too few."""
    before: Score
    after: Score
    displaced: dict[str, str]
    """Each class whose cases mostly used to come out as a class that has no case, with that class."""

    @property
    def overlap(self) -> str:
        if self.near_copies is None:
            return unchecked_in_words()
        found = overlap_in_words(self.near_copies, self.cases)
        if not self.tested:
            return f"{found} Fewer than {FEWEST_EARS} ears are new to the model, so no gain can be measured."
        if self.near_copies:
            return f"{found} Before and after are measured without them and their groups, on {self.tested:,} cases."
        return found

    @property
    def warnings(self) -> list[str]:
        said = [self.overlap] if self.near_copies else []
        if self.tested and self.after.likeliest_right <= self.before.likeliest_right:
            said.append("No gain: the adapted model is no more often right on these cases. Keep the one you have.")
        if self.after.diseased_read_as_normal > self.before.diseased_read_as_normal:
            said.append(
                f"More diseased ears would be read as normal: {self.after.diseased_read_as_normal}, "
                f"up from {self.before.diseased_read_as_normal}."
            )
        said += [
            f"Most cases of {title_of(label)} used to come out as {title_of(absent)}, of which there is no case. "
            f"The adapted model may miss {title_of(absent)}, so add some."
            for label, absent in self.displaced.items()
        ]
        return said


def displaced(labels: Sequence[str], classes: Sequence[str], before: Floats, after: Floats) -> dict[str, str]:
    """Cross-validation cannot show what a class without cases loses, so this names the likely losers."""
    sizes = Counter(labels)
    moves = Counter(
        (label, classes[old])
        for label, old, new in zip(labels, before.argmax(axis=1), after.argmax(axis=1), strict=True)
        if classes[old] not in sizes and classes[new] == label
    )
    return {label: absent for (label, absent), count in moves.items() if count > sizes[label] / 2}


def score(examples: Sequence[Example], classes: Sequence[str], probabilities: Floats, thresholds: Thresholds) -> Score:
    """Apply the rules of a reading to each case's probabilities."""
    likeliest_right = read = read_right = missed = 0
    for example, row in zip(examples, probabilities, strict=True):
        shares = dict(zip(classes, row.tolist(), strict=True))
        seen = example.impression.model_copy(
            update={"probabilities": shares, "least_normal": shares.get(Condition.NORMAL)}
        )
        verdict = judge_impression(seen, thresholds)
        likeliest_right += agrees(verdict.candidates[0], example.label)
        if verdict.diagnosis is not None:
            is_right = agrees(verdict.diagnosis, example.label)
            read += 1
            read_right += is_right
            missed += verdict.diagnosis == Condition.NORMAL and not is_right
    return Score(likeliest_right=likeliest_right, read=read, read_right=read_right, diseased_read_as_normal=missed)
