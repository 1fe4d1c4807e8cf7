"""A made-up language: English in Cyrillic letters, with its placeholders and markup kept."""

import re
from string import ascii_letters

from tests.catalogue import template
from umbo.core.protocol import default_protocol
from umbo.language import language_name, languages
from umbo.language.catalogue import Catalogue

_LETTERS = "абцдефгхийклмнопярстувшжыз"
_CYRILLIC = str.maketrans(ascii_letters, _LETTERS + _LETTERS.upper())
_KEPT = re.compile(r"(%\(\w+\)[-+.\d]*[a-z]|<[^>]*>)")
_SAME_IN_ANY_LANGUAGE = {"umbo", "fhir", "dicom", "dapa", "db", "hl", "hz", "ml", "as", "ad"}
_NAMES_OF_OPTIONS = {"safe", "survey"}  # a fusion rule and a set of cut-offs, as the command line takes them
_TYPED_BY_THE_TESTS = {"nurse", "example", "test"}


class Pseudo(Catalogue):
    def gettext(self, message, context=""):
        return "".join(part if at % 2 else part.translate(_CYRILLIC) for at, part in enumerate(_KEPT.split(message)))

    def ngettext(self, one, several, num):
        return self.gettext(one if num == 1 else several)


# Its dates are Russian. It needs entries only so that `retold` can find the messages in a stored text.
PSEUDO = Pseudo("ru", {("", message.id): [""] for message in template() if message.id and not message.pluralizable})


def _words(text):
    return set(re.findall(r"\b[a-z]{2,}\b", text.lower()))


def _proper_names():
    """Of the languages, the protocol and its sources."""
    sources = [rule.source for rule in default_protocol().rules]
    return _words(" ".join([*map(language_name, languages()), default_protocol().version, "WHO NICE", *sources]))


def latin_words(text):
    return (
        _words(re.sub(rf"{PSEUDO.gettext('Rule')}\s+\w+", "", text))  # a rule goes by its identifier
        - _proper_names()
        - _SAME_IN_ANY_LANGUAGE
        - _NAMES_OF_OPTIONS
        - _TYPED_BY_THE_TESTS
    )
