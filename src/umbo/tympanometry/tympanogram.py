"""One ear's tympanogram. It is plain data, free of the age, so a record can keep it."""

from enum import StrEnum

from pydantic import Field

from umbo.errors import UmboError
from umbo.model.card import Value
from umbo.tympanometry.cutoffs import SURVEY, Cutoffs, TraceType
from umbo.vocabulary import Side

STANDARD_PROBE_HZ = 226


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
        return "not typed" if self.type is None else "open" if self.type is TraceType.OPEN else f"type {self.type}"

    @property
    def numbers(self) -> list[str]:
        numbers = {
            "peak {:g} daPa": self.peak_pressure_dapa,
            "compliance {:g} mL": self.peak_compliance_ml,
            "width {:g} daPa": self.width_dapa,
            "ECV {:g} mL": self.ecv_ml,
        }
        return [form.format(value) for form, value in numbers.items() if value is not None]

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
    """Why it has no type, or what else there is to know about the recording."""
    volume_in_words: Volume | None = None
    """From an entry such as "B, large volume"."""
    curve: Curve | None = None
    stated_side: Side | None = Field(default=None, exclude=True)
    """What its file says. It is checked against the ear's side, and never stored."""
