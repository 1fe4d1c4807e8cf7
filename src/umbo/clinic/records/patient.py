"""Who was examined, and typed text as records keep it."""

import re
import unicodedata
from datetime import date, datetime
from typing import Annotated, Self
from uuid import uuid4

from pydantic import AfterValidator, BeforeValidator, StringConstraints, model_validator

from umbo.clinic.records.errors import RecordError
from umbo.language import current_language, gettext, languages
from umbo.values import Value
from umbo.vocabulary import Sex

# Controls, lone surrogates, and the marks that reorder the text around them
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


def _tidy(text: object) -> object:
    if not isinstance(text, str):
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", "\n".join(text.splitlines()))).strip()


def _one_line(text: str) -> str:
    return " ".join(text.split())


Line = Annotated[str, StringConstraints(max_length=200), BeforeValidator(_tidy), AfterValidator(_one_line)]
Prose = Annotated[str, StringConstraints(max_length=20_000), BeforeValidator(_tidy)]
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{8,64}$")]
"""One that a page chose, such as a UUID."""


def as_line(text: str) -> str:
    return _one_line(str(_tidy(text)))[:200]


def signed(by: str) -> str:
    """The name of whoever makes a change that the record must be able to trace."""
    if not (name := as_line(by)):
        raise RecordError(gettext("Say who makes this change."))
    return name


def new_id() -> str:
    return uuid4().hex


def now() -> datetime:
    """With the clinic's offset, so that a visit keeps its local time wherever it is opened."""
    return datetime.now().astimezone()


class Person(Value):
    """A patient's details, as typed. A name or an identifier is needed."""

    name: Line = ""
    identifier: Line = ""
    """The clinic's own number. No two patients share one."""
    birth_date: date | None = None
    sex: Sex | None = None
    language: str | None = None
    """A code such as "es", for what is printed for them. None is the examiner's."""

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        if not (self.name or self.identifier):
            raise ValueError(gettext("A patient needs a name or an identifier."))
        return self

    @property
    def label(self) -> str:
        return self.name or self.identifier

    @property
    def spoken_language(self) -> str:
        return self.language if self.language in languages() else current_language()

    def months_old(self, day: date) -> float | None:
        return months_between(self.birth_date, day)


class Patient(Person):
    id: str
    version: int
    created_at: datetime


def months_between(born: date | None, day: date) -> float | None:
    """An age, which is whole on each monthly birthday. None when the birth date is unknown or after that day."""
    if born is None or born > day:
        return None
    return round(max(0, (day.year - born.year) * 12 + day.month - born.month + (day.day - born.day) / 31), 3)
