"""The forms for the age and a tympanogram, to and from what a record keeps."""

import re
from typing import Literal, Self

from pydantic import BaseModel

from umbo.core.tympanometry.age import months_of
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.tympanogram import STANDARD_PROBE_HZ, Tympanogram
from umbo.errors import UmboError

_MOST_WEEKS = 105
_TRACE_PARTS = {"type": "{}", "pressure": "peak {} daPa", "compliance": "compliance {}", "ecv": "ECV {}"}


class AgeForm(BaseModel):
    count: str = ""
    unit: Literal["weeks", "months", "years"] | None = None

    @classmethod
    def of(cls, months: float | None) -> Self:
        """In the largest unit that gives a whole number."""
        if months is None:
            return cls()
        if months and months % 12 == 0:
            return cls(count=f"{months / 12:g}", unit="years")
        weeks = round(months / months_of("1 week"))
        if months % 1 and weeks < _MOST_WEEKS and months_of(f"{weeks} weeks") == months:
            return cls(count=str(weeks), unit="weeks")
        return cls(count=f"{months:g}", unit="months")

    def months(self) -> float | None:
        if not self.count.strip():
            return None
        if re.search(r"[^\W\d]", self.count):  # typed with its unit
            return months_of(self.count)
        if self.unit is None:
            raise UmboError("Choose weeks, months or years.")
        return months_of(f"{self.count} {self.unit}")


class TraceForm(BaseModel):
    type: str | None = None
    ecv: str = ""
    pressure: str = ""
    compliance: str = ""
    high_tone: bool = False

    @classmethod
    def of(cls, trace: Tympanogram | None) -> Self:
        """The form as it was filled in. A curve leaves it empty."""
        if trace is None or trace.curve:
            return cls()
        if trace.probe_hz == STANDARD_PROBE_HZ:
            numbers = {
                "pressure": trace.peak_pressure_dapa,
                "compliance": trace.peak_compliance_ml,
                "ecv": trace.ecv_ml,
            }
            return cls.model_validate({"type": trace.type} | {n: f"{v:g}" for n, v in numbers.items() if v is not None})
        typed = {  # only its text is kept
            name: found[1]
            for part in trace.source.split(", ")
            for name, form in _TRACE_PARTS.items()
            if (found := re.fullmatch(form.format(r"(\w+)" if name == "type" else "(.+)"), part))
        }
        return cls.model_validate(typed | {"high_tone": True})

    def tympanogram(self) -> Tympanogram | None:
        parts = [
            form.format(text) for name, form in _TRACE_PARTS.items() if (text := (getattr(self, name) or "").strip())
        ]
        return parse_entry(", ".join(parts + ["1000 Hz"] * self.high_tone)) if parts else None
