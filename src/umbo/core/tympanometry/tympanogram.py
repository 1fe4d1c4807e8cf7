"""One ear's tympanogram, and the cut-offs that type it. It is plain data, free of the age, so a record can keep it."""

from enum import StrEnum

from pydantic import Field

from umbo.errors import UmboError, UsageError
from umbo.language import N_, gettext
from umbo.values import Value
from umbo.vocabulary import Side

STANDARD_PROBE_HZ = 226


class TraceType(StrEnum):
    A = "A"
    AS = "As"
    AD = "Ad"
    B = "B"
    C = "C"
    OPEN = "open"


class Cutoffs(Value):
    name: str
    negative_dapa: float
    """C at or below this."""
    shallow_ml: float
    """As below this."""
    tall_ml: float
    """Ad above this."""
    flat_ml: float = 0.05
    """B below this: a lower rise is no peak."""

    def type_of(self, pressure_dapa: float | None, compliance_ml: float) -> TraceType:
        """A trace without a peak has no pressure."""
        if pressure_dapa is None or compliance_ml < self.flat_ml:
            return TraceType.B
        if pressure_dapa <= self.negative_dapa:
            return TraceType.C
        if compliance_ml < self.shallow_ml:
            return TraceType.AS
        return TraceType.AD if compliance_ml > self.tall_ml else TraceType.A

    def __str__(self) -> str:
        return gettext(
            "%(name)s cut-offs: C at or below %(negative_dapa)g daPa, As under %(shallow_ml)g mL, Ad "
            "over %(tall_ml)g mL",
            name=self.name,
            negative_dapa=self.negative_dapa,
            shallow_ml=self.shallow_ml,
            tall_ml=self.tall_ml,
        )


# How the audiologists of the US National Health and Nutrition Examination Survey typed their curves.
SURVEY = Cutoffs(name="survey", negative_dapa=-150, shallow_ml=0.2, tall_ml=2.5)
TEXTBOOK = Cutoffs(name="textbook", negative_dapa=-100, shallow_ml=0.3, tall_ml=1.6)
SCHOOLS = (SURVEY, TEXTBOOK)


def cutoffs_named(name: str) -> Cutoffs:
    for cutoffs in SCHOOLS:
        if cutoffs.name == name.casefold():
            return cutoffs
    raise UsageError(
        gettext(
            'There are no cut-offs named "%(name)s". Choose %(first)s or %(second)s.',
            name=name,
            first=SURVEY.name,
            second=TEXTBOOK.name,
        )
    )


class TympanogramError(UmboError):
    """An entry or a curve that is ambiguous, impossible or contradicts itself."""


class Volume(StrEnum):
    """The canal's volume, for the age."""

    SMALL = "small"
    NORMAL = "normal"
    BORDERLINE = "borderline"
    LARGE = "large"


class Curve(Value):
    """A sweep, from negative to positive pressure."""

    pressure_dapa: tuple[float, ...]
    admittance_ml: tuple[float, ...]


class Measures(Value):
    source: str
    """The entry as it was typed, or the curve's path."""
    type: TraceType | None = None
    peak_pressure_dapa: float | None = None
    peak_compliance_ml: float | None = None
    """Without the canal."""
    width_dapa: float | None = None
    """At half the peak's height."""
    ecv_ml: float | None = None
    probe_hz: int = STANDARD_PROBE_HZ
    cutoffs: Cutoffs = SURVEY

    @property
    def name(self) -> str:
        """Such as "type C", in running text."""
        if self.type is None:
            return gettext("not typed")
        return gettext("open") if self.type is TraceType.OPEN else gettext("type %(letter)s", letter=self.type)

    @property
    def numbers(self) -> list[str]:
        numbers = {
            N_("peak %(value)g daPa"): self.peak_pressure_dapa,
            N_("compliance %(value)g mL"): self.peak_compliance_ml,
            N_("width %(value)g daPa"): self.width_dapa,
            N_("ECV %(value)g mL"): self.ecv_ml,
        }
        return [gettext(form, value=value) for form, value in numbers.items() if value is not None]

    @property
    def phrase(self) -> str:
        """Such as "type C, peak -220 daPa, ECV 0.9 mL"."""
        return ", ".join([self.name, *self.numbers])

    @property
    def summary(self) -> str:
        """The phrase, as a heading."""
        return self.phrase[0].upper() + self.phrase[1:]


class Tympanogram(Measures):
    remark: str | None = None
    """Why it has no type, or what else there is to know about the recording. In English, since it is stored."""
    volume_in_words: Volume | None = None
    """From an entry such as "B, large volume"."""
    curve: Curve | None = None
    stated_side: Side | None = Field(default=None, exclude=True)
    """What its file says. It is checked against the ear's side, and never stored."""
