"""What people type is understood in every language at once, whichever one Umbo is speaking.

The spellings are in the catalogues, by kind: "side", "answer", "column". Each stands for an English identifier.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from umbo.errors import UmboError
from umbo.language.catalogue import ENGLISH, languages, spellings_of
from umbo.language.messages import gettext

# To Python, the vowel signs of the scripts of South and South-East Asia are no letters.
_SIGNS = "\u0900-\u0963\u0971-\u0eff"
WORD = rf"(?:(?!\d)[\w{_SIGNS}](?<!_))+"
NO_WORD = re.compile(rf"(?:[^\w{_SIGNS}]|_)+")
_WORDS = re.compile(rf"({WORD})")
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-"))
# Accents are often left out. So is Hindi's nukta, and Hindi has several ways to write a nasal.
_UNACCENTED = dict.fromkeys([*range(0x300, 0x370), 0x93C])
_NASAL = re.compile("\u0901|[\u0928\u092e]\u094d")
_LONGEST_PHRASE = 5


def plain_characters(text: str) -> str:
    """With any script's digits, full-width signs and a word processor's minus as an English keyboard types them."""
    text = unicodedata.normalize("NFKC", text).translate(_DASHES)
    return re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)


def spelling_key(text: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return NO_WORD.sub("", unicodedata.normalize("NFKC", text).casefold())


def meanings(kind: str, text: str) -> frozenset[str]:
    """Those of every language. There may be none, or several."""
    return _meanings_by_key(kind).get(_key(text), frozenset())


def meaning(kind: str, text: str) -> str | None:
    """The one thing that the text means. It is refused if languages disagree."""
    if len(found := meanings(kind, text)) > 1:
        raise ambiguity(text)
    return next(iter(found), None)


def is_spelling(code: str, kind: str, identifier: str, text: str) -> bool:
    """In one language alone."""
    own = [identifier] if code == ENGLISH.code else []
    return any(is_same_word(one, text) for one in (*own, *spellings_of(code).get(kind, {}).get(identifier, ())))


def is_same_word(one: str, other: str) -> bool:
    return _key(one) == _key(other)


def ambiguity(text: str) -> UmboError:
    return UmboError(gettext('"%(text)s" means different things in different languages. Write it in full.', text=text))


def in_english(text: str, *kinds: str) -> str:
    """With each known word or phrase as its identifier, and the rest as it was.

    >>> in_english("tipo B, volumen del conducto 0,6", "tympanogram")
    'type b, ecv 0,6'
    """
    parts = _WORDS.split(text)  # the odd ones are words
    at = 1
    while at < len(parts):
        for end, phrase in reversed([*_phrases(parts, at)]):
            if english := next(filter(None, (meaning(kind, phrase) for kind in kinds)), None):
                parts[at:end] = [english]
                break
        at += 2
    return "".join(parts)


def month_number(word: str) -> int | None:
    """Of a month's name or its short form."""
    month = meaning("month", word)
    return list(spellings_of(ENGLISH.code)["month"]).index(month) + 1 if month else None


def _phrases(parts: list[str], start: int) -> Iterator[tuple[int, str]]:
    """Those that start at a word, shortest first, each with its end. None runs over a number or a comma."""
    for end in range(start + 1, min(start + 2 * _LONGEST_PHRASE, len(parts)), 2):
        # Single letters make no word together: "a d" is not "ad".
        if end == start + 1 or max(map(len, parts[start:end:2])) > 1:
            yield end, "".join(parts[start:end])
        if parts[end].strip(" _'\u2019."):
            return


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """A single letter keeps its accent: the French "à" is no type A."""
    key = spelling_key(text)
    if len(key) == 1 or key.isascii():
        return key
    return _NASAL.sub("\N{DEVANAGARI SIGN ANUSVARA}", unicodedata.normalize("NFD", key).translate(_UNACCENTED))


@cache
def _meanings_by_key(kind: str) -> dict[str, frozenset[str]]:
    found: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
    for code in languages():
        for identifier, spellings in spellings_of(code).get(kind, {}).items():
            for spelling in (identifier, *spellings):
                found[_key(spelling)] |= {identifier}
    return dict(found)
