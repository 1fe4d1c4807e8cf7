"""Records keep Umbo's own sentences in English. They are translated when they are shown."""

import re
from functools import cache

from umbo.language.catalogue import Catalogue
from umbo.language.current import current_catalogue
from umbo.language.formats import format_number
from umbo.language.messages import gettext, with_full_stop

_PLACEHOLDER = re.compile(r"%\((\w+)\)[-+.\d]*[a-z]")
_MOST_SENTENCES = 4  # in one message


def retold(english: str) -> str:
    """Messages that were joined in English, in the current language. A sentence that no message fits stays as it is."""
    if not current_catalogue().entries:
        return english
    sentences, told = re.split(r"(?<=\.) ", english), []
    while sentences:
        counts = range(min(len(sentences), _MOST_SENTENCES), 0, -1)
        found = ((count, text) for count in counts if (text := _message_in(" ".join(sentences[:count]))))
        count, text = next(found, (1, sentences[0]))
        told.append(text)
        del sentences[:count]
    return " ".join(told)


def _message_in(english: str) -> str | None:
    catalogue = current_catalogue()
    if ("", english) in catalogue.entries:
        return gettext(english)
    if ("", english.removesuffix(".")) in catalogue.entries:
        return with_full_stop(gettext(english.removesuffix(".")))
    for message, (words, names) in _with_placeholders(catalogue).items():
        if all(part in english for part in words) and (
            found := re.fullmatch(r"((?:(?!\. ).)+?)".join(map(re.escape, words)), english)
        ):
            values = dict(zip(names, map(_value_in, found.groups()), strict=True))
            return _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], gettext(message))  # noqa: B023
    return None


def _value_in(english: str) -> str:
    """A number, a name, or a list of names."""
    if re.fullmatch(r"-?\d+\.\d+", english):
        return format_number(float(english))
    return "".join(part if at % 2 else gettext(part) for at, part in enumerate(re.split(r"([,;] )", english)))


@cache
def _with_placeholders(catalogue: Catalogue) -> dict[str, tuple[list[str], list[str]]]:
    """Each sentence's fixed words and the placeholders between them, those with the most words first."""
    parts = {
        message: _PLACEHOLDER.split(message)
        for (context, message), forms in catalogue.entries.items()
        if "%(" in message and message.endswith(".") and len(forms) == 1 and not context
    }
    letters = {message: sum(map(str.isalpha, "".join(parts[message][::2]))) for message in parts}
    wordiest = sorted(filter(letters.get, parts), key=letters.__getitem__, reverse=True)
    return {message: (parts[message][::2], parts[message][1::2]) for message in wordiest}
