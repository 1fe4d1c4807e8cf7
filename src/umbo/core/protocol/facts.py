"""All that a next step can rest on: the ears, the history, and earlier visits."""

from enum import StrEnum

from pydantic import Field

from umbo.core.protocol.hearing import Hearing, Screen
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.language import N_, gettext
from umbo.values import Value
from umbo.vocabulary import Condition, RedFlag, Side, Symptom

YOUNG_INFANT_MONTHS = 3


class Question(StrEnum):
    """What a rule may need and nobody may have said. Records store these, so none is ever renamed."""

    AGE = "age"
    DAYS = "days"
    HEARING = "hearing"
    OTHER_EAR = "other_ear"
    SEVERE = "severe"
    AT_RISK = "at_risk"
    PAST_EAR_DISEASE = "past_ear_disease"
    FAILED_REMOVAL = "failed_removal"
    DEEP_RETRACTION = "deep_retraction"
    MASS = "mass"

    @property
    def words(self) -> str:
        return gettext(_QUESTIONS[self])

    @property
    def is_yes_or_no(self) -> bool:
        return self not in (Question.AGE, Question.DAYS, Question.HEARING, Question.OTHER_EAR)


_QUESTIONS = {
    Question.AGE: N_("What is the patient's age?"),
    Question.DAYS: N_("For how many days have the symptoms lasted?"),
    Question.HEARING: N_("Does the ear pass a hearing test?"),
    Question.OTHER_EAR: N_("What does the other ear show?"),
    Question.SEVERE: N_("Is there a fever of 39 °C or more, or strong pain?"),
    Question.AT_RISK: N_("Does the child have permanent hearing loss, delayed speech, cleft palate or Down syndrome?"),
    Question.PAST_EAR_DISEASE: N_("Has the ear had surgery, a tube, a hole or a recent infection?"),
    Question.FAILED_REMOVAL: N_("Has someone already tried to remove the object, and failed?"),
    Question.DEEP_RETRACTION: N_("Is the retraction deep?"),
    Question.MASS: N_("Is there a polyp or a mass in the ear?"),
}


class View(StrEnum):
    """How much a look at the ear has settled."""

    CLEAR = "clear"
    ABNORMAL = "abnormal"
    """No single diagnosis is safe, but the ear does not look normal."""
    UNFAMILIAR = "unfamiliar"
    UNCERTAIN = "uncertain"
    NOT_SEEN = "not_seen"


class Suggestion(Value):
    """What the rules take from the model: see `Reading.suggestion`."""

    view: View
    conditions: tuple[str, ...] = ()
    """Those that it stands behind."""
    possible: tuple[str, ...] = ()


class EarFacts(Value):
    """An ear with neither a diagnosis nor a suggestion has not been seen."""

    side: Side | None = None
    diagnosis: tuple[Condition, ...] = ()
    """A clinician's. This or `drum_not_seen` sets the suggestion aside."""
    drum_not_seen: bool = False
    suggestion: Suggestion | None = None
    failed_tries: int = 0
    """Pictures of this ear that gave no diagnosis, the present one included."""
    tympanogram: Tympanogram | None = None
    hearing: Hearing | None = None

    @property
    def suggested(self) -> Suggestion | None:
        """The suggestion, where it counts."""
        return None if self.diagnosis or self.drum_not_seen else self.suggestion

    @property
    def view(self) -> View:
        if self.suggested:
            return self.suggested.view
        return View.CLEAR if self.diagnosis and not self.drum_not_seen else View.NOT_SEEN

    @property
    def findings(self) -> tuple[str, ...]:
        return self.suggested.conditions if self.suggested else self.diagnosis

    @property
    def possible(self) -> tuple[str, ...]:
        return (*self.findings, *self.suggested.possible) if self.suggested else self.findings

    @property
    def screen(self) -> Screen | None:
        return self.hearing.result if self.hearing else None


class EarlierEar(Value):
    side: Side
    diagnosis: tuple[Condition, ...] = ()
    """A clinician's."""
    hearing: Screen | None = None


class EarlierVisit(Value):
    days_ago: int = Field(ge=0)
    ears: tuple[EarlierEar, ...]


class History(Value):
    """What the patient or the examiner tells."""

    symptoms: tuple[Symptom, ...] = ()
    days: int | None = None
    """How long the symptoms have lasted."""
    red_flags: tuple[RedFlag, ...] = ()
    has_unclear_flag: bool = False
    """Someone wrote down a red flag that Umbo does not understand."""
    answers: dict[Question, bool] = Field(default_factory=dict)
    """To the questions of yes or no, as far as they were answered."""


class Facts(History):
    ears: tuple[EarFacts, ...] = ()
    age_months: float | None = None
    earlier: tuple[EarlierVisit, ...] = ()
    """In any order."""

    @property
    def all_red_flags(self) -> tuple[RedFlag, ...]:
        """Those given, and the one that follows from a fever and the age."""
        is_young_infant = self.age_months is not None and self.age_months < YOUNG_INFANT_MONTHS
        follows = [RedFlag.INFANT_FEVER] if is_young_infant and Symptom.FEVER in self.symptoms else []
        return tuple(dict.fromkeys([*self.red_flags, *follows]))
