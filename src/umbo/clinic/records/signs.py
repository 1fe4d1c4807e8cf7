"""What a clinician can tick. The values are stored, so none is ever renamed or removed."""

from enum import StrEnum

from umbo.vocabulary import Condition

SAME_DAY = "Needs same-day medical assessment, whatever the picture shows"


class Choice(StrEnum):
    @property
    def words(self) -> str:
        """In running text."""
        return _WORDS.get(self, self.replace("_", " "))


class Sex(Choice):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


class Position(Choice):
    RETRACTED = "retracted"
    NEUTRAL = "neutral"
    BULGING = "bulging"


class Colour(Choice):
    GREY = "grey"
    PINK = "pink"
    RED = "red"
    AMBER = "amber"
    YELLOW = "yellow"
    WHITE = "white"
    BLUE = "blue"


class Translucency(Choice):
    TRANSLUCENT = "translucent"
    SEMI_OPAQUE = "semi_opaque"
    OPAQUE = "opaque"


class Mobility(Choice):
    NORMAL = "normal"
    REDUCED = "reduced"
    ABSENT = "absent"
    INCREASED = "increased"


class Symptom(Choice):
    EAR_PAIN = "ear_pain"
    FEVER = "fever"
    DISCHARGE = "discharge"
    REDUCED_HEARING = "reduced_hearing"
    FULLNESS = "fullness"
    ITCH = "itch"
    TINNITUS = "tinnitus"
    EAR_TUGGING = "ear_tugging"
    RECENT_COLD = "recent_cold"


class RedFlag(Choice):
    """Signs that outrank any picture."""

    SWELLING_BEHIND_EAR = "swelling_behind_ear"
    FACIAL_WEAKNESS = "facial_weakness"
    SUDDEN_HEARING_LOSS = "sudden_hearing_loss"
    VERTIGO = "vertigo"
    HEADACHE_OR_STIFF_NECK = "headache_or_stiff_neck"
    BATTERY = "battery"
    INFANT_FEVER = "infant_fever"
    PAIN_WITH_WEAK_IMMUNITY = "pain_with_weak_immunity"


_WORDS: dict[str, str] = {
    Translucency.SEMI_OPAQUE: "semi-opaque",
    Symptom.FULLNESS: "blocked feeling",
    RedFlag.SWELLING_BEHIND_EAR: "swelling behind the ear",
    RedFlag.HEADACHE_OR_STIFF_NECK: "severe headache or a stiff neck",
    RedFlag.BATTERY: "a battery in the ear",
    RedFlag.INFANT_FEVER: "fever under three months",
    RedFlag.PAIN_WITH_WEAK_IMMUNITY: "severe pain with diabetes or weak immunity",
}
_DIAGNOSES: dict[str, str] = {Condition.TUBE: "ventilation tube", Condition.EFFUSION: "middle-ear effusion"}


def diagnosis_title(condition: Condition) -> str:
    """A clinician's diagnosis in running text. Unlike a model, they can tell a perforation from chronic otitis."""
    return _DIAGNOSES.get(condition, condition.replace("_", " "))
