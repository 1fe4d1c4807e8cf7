"""Everything that a reader study's report holds."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from umbo import __version__
from umbo.errors import UmboError
from umbo.research.stats.classification import NO_ANSWER
from umbo.research.stats.readers import CrossedBootstrap
from umbo.research.studies.report.analysis import Analysis, analyse
from umbo.research.studies.report.answers import DIAGNOSIS, ROUNDS, Assessments

MOST_BYTES = 4_000_000_000


@dataclass(frozen=True, slots=True)
class Times:
    group: str | None
    round: str
    n: int
    median_s: float
    q1_s: float
    q3_s: float


@dataclass(frozen=True, slots=True)
class ReaderScore:
    """One reader's diagnoses."""

    reader: str
    group: str
    unaided_n: int
    unaided_right: int
    aided_n: int
    aided_right: int


@dataclass(frozen=True, slots=True)
class StudyMethod:
    version: str
    draws: int
    seed: int


@dataclass(frozen=True, slots=True)
class StudyResults:
    study: str
    cases: int
    assessments: int
    groups: dict[str, int]
    """Each group's number of readers."""
    diagnosis: Analysis
    findings: dict[str, Analysis]
    times: list[Times]
    readers: list[ReaderScore]
    notes: tuple[str, ...]
    unused_columns: list[str]
    method: StudyMethod

    @property
    def questions(self) -> list[tuple[str, Analysis]]:
        return [(DIAGNOSIS, self.diagnosis), *self.findings.items()]

    @property
    def counts(self) -> dict[str, int | None]:
        """For the diagnosis, over all readers. None without both rounds, or without the model's answers."""
        advice, change = (next(iter(rows), None) for rows in (self.diagnosis.advice, self.diagnosis.between_rounds))
        sources = {"disagreements": advice, "accepted": advice, "corrected": change, "spoiled": change}
        return {name: getattr(source, name, None) for name, source in sources.items()}

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(self.counts | asdict(self), indent=indent, allow_nan=False)


def results_of(answers: Assessments, name: str, *, draws: int, seed: int) -> StudyResults:
    _check_size(answers, draws)
    bootstrap = CrossedBootstrap(answers.reader, answers.case, answers.group_of_reader, draws=draws, seed=seed)
    return StudyResults(
        study=name,
        cases=int(answers.case.max()) + 1,
        assessments=int(answers.shown.any(axis=0).sum()),
        groups=dict(zip(answers.groups, np.bincount(answers.group_of_reader).tolist(), strict=True)),
        diagnosis=analyse(answers, answers.diagnosis, bootstrap),
        findings={finding: analyse(answers, question, bootstrap) for finding, question in answers.findings.items()},
        times=list(_times(answers)),
        readers=_readers(answers),
        notes=answers.notes,
        unused_columns=list(answers.unused),
        method=StudyMethod(__version__, draws, seed),
    )


def _check_size(answers: Assessments, draws: int) -> None:
    """Counts that are each within their limit can still multiply to more than a computer holds."""
    cases, readers, groups = int(answers.case.max()) + 1, len(answers.readers), len(answers.groups)
    classes = max(len(question.classes) for question in (answers.diagnosis, *answers.findings.values()))
    columns = 8 * (classes + 2)  # both rounds' tallies, and the events
    picks = draws * (3 * cases + 8 * readers)
    sums = 8 * (groups + 2) * (2 * draws + cases + readers) * columns
    if (needed := picks + sums + 3 * len(answers.case) * columns) > MOST_BYTES:
        raise UmboError(
            f"The study is too large: {cases:,} cases, {groups} groups, {classes} classes and {draws:,} draws need "
            f"about {needed / 1e9:.1f} GB of memory, and the limit is {MOST_BYTES / 1e9:g} GB. Use fewer of them."
        )


def _times(answers: Assessments) -> Iterator[Times]:
    in_group = answers.group_of_reader[answers.reader]
    groups = {group: answers.seconds[:, in_group == at] for at, group in enumerate(answers.groups)}
    for group, rounds in [(None, answers.seconds), *groups.items()]:
        for name, seconds in zip(ROUNDS, rounds, strict=True):
            if len(known := seconds[~np.isnan(seconds)]):
                yield Times(group, name, len(known), *np.quantile(known, [0.5, 0.25, 0.75]).tolist())


def _readers(answers: Assessments) -> list[ReaderScore]:
    scored = answers.shown & (answers.diagnosis.truth != NO_ANSWER)
    right = scored & answers.diagnosis.agree(answers.diagnosis.answers, answers.diagnosis.truth)
    counts = [np.bincount(answers.reader, marks) for pair in zip(scored, right, strict=True) for marks in pair]
    return [
        ReaderScore(reader, answers.groups[group], *map(int, own))
        for reader, group, *own in zip(answers.readers, answers.group_of_reader, *counts, strict=True)
    ]
