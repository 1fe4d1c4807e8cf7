"""What a visit keeps of a second opinion: what was asked, of whom, and what they answered."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, model_validator

from umbo.clinic.records.entries import Entries, Findings
from umbo.clinic.records.overrule import LONGEST_DAYS, Overrule
from umbo.clinic.records.patient import Id, Line, Prose, now
from umbo.core.protocol import Action, Step
from umbo.language import N_, gettext
from umbo.values import Value
from umbo.vocabulary import Side

SECOND_OPINION = N_("Second opinion")
LONGEST_COMMENT = 2000


def _of_our_time(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("The year is out of range.")
    return moment


Moment = Annotated[AwareDatetime, AfterValidator(_of_our_time)]
Days = Annotated[int, Field(ge=0, le=LONGEST_DAYS)]
Revision = Annotated[int, Field(ge=1, lt=2**53)]
"""Of two versions of a case or a reply, the one with the higher number stands."""
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Comment = Annotated[Prose, StringConstraints(max_length=LONGEST_COMMENT)]


class Request(Value):
    question: Comment = ""
    with_name: bool = True
    with_note: bool = True
    with_clip: bool = False
    note: Prose = ""
    """What goes if the name does not: the note as the sender was shown it, whatever is typed later."""


class EarAnswer(Value):
    findings: Findings = Findings()
    retake: bool = False

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if self.retake and self.findings.answered:
            raise ValueError(gettext("For each ear with a picture, give a diagnosis or ask for the picture again."))
        return self

    @property
    def words(self) -> str:
        return Action.REPEAT.in_words(None) if self.retake else self.findings.diagnosis


class Answer(Value):
    by: Annotated[Line, StringConstraints(min_length=1)]
    right: EarAnswer = EarAnswer()
    left: EarAnswer = EarAnswer()
    action: Action
    within_days: Days = 0
    """Counted from the answer."""
    comment: Comment = ""

    def ear(self, side: Side) -> EarAnswer:
        return self.left if side == Side.LEFT else self.right


class Reply(Value):
    """An answer as it travels. It repeats what the case said of itself, so the sender knows what was seen."""

    case: Id
    case_revision: Revision
    basis: Digest
    captures: dict[Side, Id]
    revision: Revision
    answered_at: Moment
    answer: Answer

    @property
    def order(self) -> tuple[int, int]:
        return self.case_revision, self.revision

    def overrule(self, visit_day: date, by: str) -> Overrule:
        days = self.answer.within_days + max(0, (self.answered_at.date() - visit_day).days)
        reason = gettext(SECOND_OPINION)
        return Overrule(action=self.answer.action, within_days=min(days, LONGEST_DAYS), by=by, reason=reason)


class Effect(StrEnum):
    """What a reply did to its visit. Records store these, so none is ever renamed."""

    CONFIRMED = "confirmed"
    AMENDED = "amended"
    """An ear is still open, so the visit is not confirmed."""
    ALREADY_CONFIRMED = "already_confirmed"
    CHANGED_MEANWHILE = "changed_meanwhile"

    @property
    def is_applied(self) -> bool:
        return self in (Effect.CONFIRMED, Effect.AMENDED)

    @property
    def words(self) -> str:
        return gettext(_EFFECTS[self])


_EFFECTS = {
    Effect.CONFIRMED: N_("This reply confirmed the visit."),
    Effect.AMENDED: N_("This reply left an ear open, so it did not confirm the visit."),
    Effect.ALREADY_CONFIRMED: N_("The visit was already confirmed, so it stays as it was."),
    Effect.CHANGED_MEANWHILE: N_("The visit changed after it was sent, so it stays as it was."),
}


class Opinion(Value):
    """A reply that has arrived."""

    reply: Reply
    by: str
    """The reviewer, with this clinic's name for the address that signed."""
    received_at: datetime
    effect: Effect
    step: Step
    """With its days counted from the visit."""
    is_due: bool
    """The step is a follow-up of its own, since it is not among the visit's."""


class Applied(Value):
    """How the latest reply changed the visit, so that a correction can take its place."""

    basis_before: str
    entries_before: Entries
    basis_after: str


class Review(Value):
    """One visit with one reviewer. Its id is the case's, and says nothing of the visit or the patient."""

    id: str
    visit_id: str
    address: str
    reviewer: str
    request: Request
    asked_at: datetime
    is_waiting: bool
    revision: int = 0
    digest: str = ""
    """Of the case at that revision."""
    sent_at: datetime | None = None
    opinions: tuple[Opinion, ...] = ()
    """Oldest first. Each replaces those before it."""
    applied: Applied | None = None

    @property
    def opinion(self) -> Opinion | None:
        return self.opinions[-1] if self.opinions else None

    @property
    def code(self) -> str:
        return short_code(self.id)

    @property
    def days_waited(self) -> int:
        return max(0, (now().date() - self.asked_at.date()).days)


def short_code(case_id: str) -> str:
    """What both clinics can call a case, also one without a name."""
    return case_id[:6].upper()
