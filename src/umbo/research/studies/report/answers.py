"""A reader study's answers as arrays. An assessment is one reader on one case, in either round or both."""

from dataclasses import dataclass

import numpy as np

from umbo.arrays import Floats, Integers, Mask
from umbo.io.tables import Table
from umbo.research.stats.classification import NO_ANSWER
from umbo.vocabulary import DIAGNOSES, agrees

ROUNDS = ("unaided", "aided")
UNAIDED, AIDED = range(2)
DIAGNOSIS = "diagnosis"


@dataclass(frozen=True, slots=True)
class ScoredQuestion:
    """The diagnosis, a finding or a drum feature. Classes are numbered from 0, and a blank is NO_ANSWER."""

    classes: tuple[str, ...]
    """Those that are scored one by one. Any other answer has a higher number."""
    names: tuple[str, ...]
    """Of every number."""
    truth: Integers
    model: Integers
    answers: Integers
    """Rounds x assessments."""

    def agree(self, answers: Integers, labels: Integers) -> Mask:
        """A blank agrees only with a blank."""
        answers, labels = np.broadcast_arrays(answers, labels)
        found: Mask = answers == labels
        if not DIAGNOSES.isdisjoint(self.names):
            differing, count = ~found & (answers != NO_ANSWER) & (labels != NO_ANSWER), len(self.names)
            pairs, places = np.unique(answers[differing] * count + labels[differing], return_inverse=True)
            verdicts = [agrees(self.names[pair // count], self.names[pair % count]) for pair in pairs.tolist()]
            found[differing] = np.array(verdicts, bool)[places]
        return found

    def counted(self, answers: Integers) -> Integers:
        """An answer that agrees with the label counts as the label."""
        return np.where(self.agree(answers, self.truth), self.truth, answers)


@dataclass(frozen=True, slots=True)
class Assessments:
    """Arrays run over the assessments, which are sorted by reader."""

    readers: tuple[str, ...]
    groups: tuple[str, ...]
    group_of_reader: Integers
    reader: Integers
    case: Integers
    shown: Mask
    """Rounds x assessments."""
    seconds: Floats
    """Rounds x assessments; NaN where there is no time."""
    diagnosis: ScoredQuestion
    findings: dict[str, ScoredQuestion]
    notes: tuple[str, ...]
    """What was done about the table's gaps and oddities."""
    table: Table
    unused: dict[str, int]
    """The places of the table's other columns, by header."""
