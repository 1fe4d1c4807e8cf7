"""The columns of a predictions table that answer one question, and the answer in a row."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from umbo.datasets.cases import STATUSES, has_statuses, holds_readings
from umbo.evaluation.findings import filled
from umbo.evaluation.trial import Answer, Answers
from umbo.reading.reading import Status
from umbo.tables import Row, Table
from umbo.vocabulary import NO, YES, condition_of, finding_class, spelling_key

_OF_A_FINDING = re.compile(r"(.+?)_(?:predicted|prob(?:_.+)?)")
_ANSWERED = (None, Status.READ, Status.UNCERTAIN)
_SLACK = 1e-6  # float32 arithmetic may pass 1


@dataclass(frozen=True, slots=True)
class AnswerColumns:
    predicted: str
    probabilities: dict[str, str]
    """Class -> column."""
    class_of: Callable[[str], str]

    @property
    def classes(self) -> tuple[str, ...]:
        return (NO, YES) if list(self.probabilities) == [YES] else tuple(self.probabilities)

    def answers(self, rows: Iterable[Row]) -> Answers:
        return Answers(self.classes or None, [self.answer(row) for row in rows])

    def answer(self, row: Row) -> Answer:
        """The `predicted` column decides where it is filled, since a model may have its own thresholds."""
        answer, said = Answer.likeliest(self._probabilities(row)), filled(row, self.predicted)
        return replace(answer, predicted=self.class_of(said)) if said else answer

    def _probabilities(self, row: Row) -> dict[str, float] | None:
        cells = {name: row.number_in(column) for name, column in self.probabilities.items()}
        if all(value is None for value in cells.values()):
            return None
        shares = {}
        for (name, value), column in zip(cells.items(), self.probabilities.values(), strict=True):
            if value is None:
                raise row.error(f"{column} has no value. Give all of a case's probabilities, or none for a refusal.")
            if not 0 <= value <= 1 + _SLACK:
                raise row.error(f'{column} "{row.text(column)}" is no probability. Write it from 0 to 1, or with %.')
            shares[name] = min(value, 1.0)
        if list(shares) == [YES]:
            return {YES: shares[YES], NO: 1 - shares[YES]}
        return shares if any(shares.values()) else None


def diagnosis_columns(table: Table) -> AnswerColumns:
    """The `diagnosis` of `umbo analyze` comes after fusion, so it is the answer only where there is no other."""
    columns = _columns(table, "", condition_of)
    if "predicted" in table.columns or columns.probabilities:
        return columns
    if "diagnosis" in table.columns and holds_readings(table):
        return replace(columns, predicted="diagnosis")
    raise table.error(
        'missing the column "predicted", or one "prob_<condition>" column for each condition. '
        f"It has: {', '.join(table.columns[:12])}."
    )


def diagnoses_in(table: Table, rows: list[Row]) -> Answers:
    columns, statuses = diagnosis_columns(table), _status_columns(table)
    return Answers(columns.classes or None, [_with_status(columns.answer(row), row, statuses) for row in rows])


def columns_of_answers(table: Table) -> list[str]:
    """All that are read: the diagnosis's, each finding's with its reference, and the status."""
    findings = finding_columns(table)
    each = (diagnosis_columns(table), *findings.values())
    names = [name for columns in each for name in (columns.predicted, *columns.probabilities.values())]
    return [*names, *findings, *_status_columns(table)]


def _status_columns(table: Table) -> list[str]:
    """The first that is filled counts. Probabilities are of the picture alone, and go with its own status."""
    if not has_statuses(table):
        return []
    return ["picture_status", "status"] if diagnosis_columns(table).probabilities else ["status"]


def finding_columns(table: Table) -> dict[str, AnswerColumns]:
    """Each column NAME beside which stands NAME_predicted, NAME_prob or NAME_prob_CLASS."""
    names = dict.fromkeys(match[1] for match in map(_OF_A_FINDING.fullmatch, table.columns) if match)
    found = [name for name in names if name in table.columns and name not in ("label", "predicted")]
    return {name: _columns(table, f"{name}_", finding_class) for name in found}


def _columns(table: Table, prefix: str, class_of: Callable[[str], str]) -> AnswerColumns:
    by_class = {YES: f"{prefix}prob"} if prefix and f"{prefix}prob" in table.columns else {}
    for column in table.columns:
        if column.startswith(f"{prefix}prob_"):
            name = class_of(column.removeprefix(f"{prefix}prob_"))
            if by_class.setdefault(name, column) != column:
                raise table.error(f'the columns "{by_class[name]}" and "{column}" both mean {name}. Remove one.')
    if len(by_class) == 1 and not (prefix and YES in by_class):
        raise table.error(f'"{by_class.popitem()[1]}" is the only probability. Give one column for each class.')
    return AnswerColumns(f"{prefix}predicted", by_class, class_of)


def _with_status(answer: Answer, row: Row, columns: list[str]) -> Answer:
    """A status may have a column of its own, or stand in place of the predicted class."""
    text = next(filter(None, (filled(row, column) for column in columns)), "")
    status = STATUSES.get(spelling_key(text))
    if text and status is None:
        raise row.error(f'the status "{text}" is not one of {", ".join(Status)}.')
    if in_place := STATUSES.get(spelling_key(answer.predicted or "")):
        answer, status = Answer.likeliest(answer.probabilities), status or in_place
    return replace(answer, status=status) if status in _ANSWERED else Answer(status=status)
