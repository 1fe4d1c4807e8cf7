"""A language is one gettext file in this folder, named by its code, such as `es.po`.

The files are read as they are, so there is nothing to compile and nothing to fall behind.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from gettext import c2py
from pathlib import Path

from umbo.errors import UsageError

FOLDER = Path(__file__).parent
_SPELLINGS = "spellings: "

# Babel's reader takes ten times as long, and a table's spellings need every catalogue. A test compares the two.
_STRING = r'"(.*)"\n'
_ENTRY = re.compile(
    rf"^(#, .*fuzzy.*\n(?:#.*\n)*)?(?:msgctxt {_STRING})?msgid {_STRING}(?:msgid_plural .*\n)?((?:msgstr.*\n)+)", re.M
)


class Catalogue:
    """One language's translations. A message that it lacks stays English."""

    def __init__(self, code: str, entries: Mapping[tuple[str, str], list[str]] | None = None) -> None:
        self.code = code
        self.entries = entries or {}
        """Each context and message, with the forms of its translation."""
        rule = re.search(r"\bplural=([^;]+)", self.entries.get(("", ""), [""])[0])
        self._form_for = c2py(rule[1] if rule else "n != 1")

    def gettext(self, message: str, context: str = "") -> str:
        return self.entries.get((context, message), [message])[0] if message else ""

    def ngettext(self, one: str, several: str, num: int) -> str:
        if forms := self.entries.get(("", one)):
            return forms[self._form_for(num)]
        return one if num == 1 else several


ENGLISH = Catalogue("en")


@cache
def languages() -> tuple[str, ...]:
    """The codes, English first."""
    return (ENGLISH.code, *sorted({path.stem for path in FOLDER.glob("*.po")} - {ENGLISH.code}))


@cache
def catalogue_of(code: str) -> Catalogue:
    if code not in languages():
        raise UsageError(f'"{code}" is not a language that Umbo speaks. Choose from {", ".join(languages())}.')
    return ENGLISH if code == ENGLISH.code else Catalogue(code, _entries(_text_of(code)))


@cache
def spellings_of(code: str) -> dict[str, dict[str, list[str]]]:
    """By kind and identifier. They come first in the file, so the rest need not be parsed."""
    text = _text_of(code)
    end = text.find("\n\n", text.rfind(f'msgctxt "{_SPELLINGS}'))
    kinds: dict[str, dict[str, list[str]]] = {}
    for (context, identifier), [spellings, *_] in _entries(text[:end]).items():
        if context.startswith(_SPELLINGS):
            kinds.setdefault(context.removeprefix(_SPELLINGS), {})[identifier] = re.split(r"\s*,\s*", spellings)
    return kinds


def _text_of(code: str) -> str:
    return (FOLDER / f"{code}.po").read_text("utf-8") + "\n\n"


def _entries(text: str) -> dict[tuple[str, str], list[str]]:
    """Those that are translated, and not marked as doubtful."""
    entries = {}
    unwrapped = text.replace('"\n"', "") + "\n"
    for fuzzy, context, message, translation in _ENTRY.findall(unwrapped):
        forms = [_unescaped(form) for form in re.findall(_STRING, translation)]
        if all(forms) and not fuzzy:
            entries[context, _unescaped(message)] = forms
    return entries


def _unescaped(text: str) -> str:
    return json.loads(f'"{text}"', strict=False) if "\\" in text else text
