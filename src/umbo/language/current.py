"""The language that is being spoken. It belongs to one request or call, so two readers can have two languages."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from umbo.language.catalogue import ENGLISH, Catalogue, catalogue_of

_catalogue = ContextVar("catalogue", default=ENGLISH)


def speaking(code: str) -> AbstractContextManager[None]:
    """Texts, dates and numbers are in this language within the block. A new thread or process starts in English."""
    return translated_by(catalogue_of(code))


@contextmanager
def translated_by(catalogue: Catalogue) -> Iterator[None]:
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)


def current_catalogue() -> Catalogue:
    return _catalogue.get()


def current_language() -> str:
    return _catalogue.get().code
