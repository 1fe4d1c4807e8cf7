"""A register: one row for each patient, both ears together, most urgent first, with its totals and its spreadsheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from umbo.core.protocol.facts import EarFacts, View
from umbo.core.protocol.steps import Action, Instruction
from umbo.core.tympanometry.age import age_in_words
from umbo.language import N_, gettext, pgettext
from umbo.vocabulary import Side, diagnosis_title, title_of

_UNSETTLED = {
    View.ABNORMAL: N_("Uncertain, looks abnormal"),
    View.UNFAMILIAR: N_("Uncertain"),
    View.UNCERTAIN: N_("Uncertain"),
    View.NOT_SEEN: N_("drum not seen"),
}
_SENTENCE_END = re.compile(r"(?<=[.\N{DEVANAGARI DANDA}]) ")
_CODES = ("action", "within_days", "rule", "provisional")


@dataclass(frozen=True, slots=True, kw_only=True)
class RegisterRow:
    key: str = ""
    """The caller's own, such as a visit's id."""
    name: str
    identifier: str = ""
    group: str = ""
    """Such as a class."""
    age_months: float | None = None
    ears: tuple[EarFacts, ...] = ()
    steps: tuple[Instruction, ...] = ()
    """Most urgent first. Empty for someone who has not been examined."""
    absent: bool = False
    pictures: int = 0
    retakes: int = 0
    """The pictures that were too poor to read, or showed no ear."""

    @property
    def action(self) -> Action | None:
        return self.steps[0].action if self.steps else None

    @property
    def age_words(self) -> str:
        return "" if self.age_months is None else age_in_words(self.age_months)

    @property
    def step_words(self) -> str:
        if self.steps:
            return "; ".join(dict.fromkeys(step.heading for step in self.steps))
        return pgettext("a child on a screening day", "Absent") if self.absent else gettext("Not examined")

    @property
    def reason_words(self) -> str:
        """Two steps of one rule give their reason once."""
        return " ".join(dict.fromkeys(part for step in self.steps for part in _SENTENCE_END.split(step.explanation)))

    def ear_words(self, side: Side | None) -> str:
        """With None, of the ears whose side nobody gave."""
        seen = dict.fromkeys(_ear_in_words(ear) for ear in self.ears if ear.side == side)
        return "; ".join(seen) or (gettext("Not examined") if side and self.ears and self.has_sides else "")

    @property
    def has_sides(self) -> bool:
        return all(ear.side for ear in self.ears)


class Register:
    def __init__(self, rows: Iterable[RegisterRow]) -> None:
        self.rows = sorted(rows, key=_place)
        """Most urgent first, and otherwise as given. Then those not yet examined, and last the absent."""
        counts = Counter(row.action for row in self.rows)
        self.totals = {action: counts[action] for action in Action}
        """Each patient counts once, under their most urgent step."""
        self.examined = len(self.rows) - counts[None]
        self.absent = sum(row.absent and not row.steps for row in self.rows)
        self.waiting = counts[None] - self.absent
        self.pictures = sum(row.pictures for row in self.rows)
        self.retakes = sum(row.retakes for row in self.rows)

    @property
    def retake_rate(self) -> float | None:
        return self.retakes / self.pictures if self.pictures else None

    @property
    def referrals(self) -> list[RegisterRow]:
        return [row for row in self.rows if row.action and row.action.is_referral]

    def spreadsheet(self) -> tuple[list[str], Iterator[dict[str, object]]]:
        """The columns and rows for `write_table`: words for people, then the leading step's codes for programs."""
        shown = {
            "identifier": any(row.identifier for row in self.rows),
            "group": any(row.group for row in self.rows),
            "no side": not all(row.has_sides for row in self.rows),
        }
        titles = {
            "name": gettext("Patient"),
            "identifier": gettext("Identifier"),
            "group": gettext("Group"),
            "age": gettext("Age"),
            "right": gettext("Right ear"),
            "left": gettext("Left ear"),
            "no side": gettext("Side not given"),
            "step": gettext("Next step"),
            "reason": gettext("Reason"),
            **{code: code for code in _CODES},
        }
        titles = {key: title for key, title in titles.items() if shown.get(key, True)}
        rows = ({title: cells.get(key) for key, title in titles.items()} for cells in map(_cells, self.rows))
        return list(titles.values()), rows


def _place(row: RegisterRow) -> tuple[int, int]:
    return row.steps[0].urgency if row.steps else (len(Action), row.absent)


def _cells(row: RegisterRow) -> dict[str, object]:
    return {
        "name": row.name,
        "identifier": row.identifier,
        "group": row.group,
        "age": row.age_words,
        "right": row.ear_words(Side.RIGHT),
        "left": row.ear_words(Side.LEFT),
        "no side": row.ear_words(None),
        "step": row.step_words,
        "reason": row.reason_words,
        **{code: getattr(step, code) for step in row.steps[:1] for code in _CODES},
    }


def _ear_in_words(ear: EarFacts) -> str:
    """A suggestion never passes for a diagnosis."""
    if ear.suggested and ear.findings:
        parts = [gettext("%(conditions)s (unconfirmed)", conditions=", ".join(map(title_of, ear.findings)))]
    else:
        parts = [diagnosis_title(condition) for condition in ear.diagnosis]
    if ear.view is not View.CLEAR:
        parts.append(gettext(_UNSETTLED[ear.view]).lower())
    if ear.screen:
        parts.append(ear.screen.words)
    words = ", ".join(parts)
    return words[:1].upper() + words[1:]
