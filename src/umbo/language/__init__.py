"""The one catalogue, `umbo.pot`, through which every text for a clinician or a patient passes.

A message is a whole sentence or a whole label, with named placeholders: gettext("Saved by %(name)s.", name=name).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from gettext import NullTranslations

_ENGLISH = NullTranslations()
_translations = ContextVar("translations", default=_ENGLISH)


def gettext(message: str, /, **values: object) -> str:
    translated = _translations.get().gettext(message)
    return translated % values if values else translated


def ngettext(one: str, several: str, num: int, /, **values: object) -> str:
    """The count is the placeholder `num`."""
    return _translations.get().ngettext(one, several, num) % {"num": num, **values}


def N_(message: str) -> str:  # noqa: N802 - gettext's usual name
    """Mark a constant for the catalogue. Whoever shows it passes it to `gettext`."""
    return message


def translations() -> NullTranslations:
    return _translations.get()


@contextmanager
def translated_by(catalogue: NullTranslations) -> Iterator[None]:
    token = _translations.set(catalogue)
    try:
        yield
    finally:
        _translations.reset(token)
