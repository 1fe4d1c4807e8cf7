"""A message is a whole sentence or a whole label, with named placeholders: gettext("Saved by %(name)s.", name=name)."""

import re
from collections.abc import Mapping

from umbo.language.catalogue import ENGLISH
from umbo.language.current import current_catalogue, current_language, speaking
from umbo.language.formats import format_number

_DECIMAL_PLACEHOLDER = re.compile(r"%\((\w+)\)([-+.\d]*[fg])")


def gettext(message: str, /, **values: object) -> str:
    """A placeholder such as %(volume).1f takes the language's decimal sign."""
    return _filled(current_catalogue().gettext(message), values)


def pgettext(context: str, message: str, /, **values: object) -> str:
    """For an English word with two meanings, which another language may tell apart."""
    return _filled(current_catalogue().gettext(message, context), values)


def ngettext(one: str, several: str, num: int, /, **values: object) -> str:
    """The count is the placeholder `num`."""
    return _filled(current_catalogue().ngettext(one, several, num), {"num": num, **values})


def N_(message: str) -> str:  # noqa: N802 - gettext's usual name
    """Mark a constant for the catalogue. Whoever shows it passes it to `gettext`."""
    return message


def with_full_stop(text: str) -> str:
    """A label as a sentence. Hindi has its own sign."""
    return gettext("%(text)s.", text=text)


def language_name(code: str) -> str:
    """In that language itself."""
    with speaking(code):
        return pgettext("this language's own name", "English")


def translation_notice() -> str | None:
    """What every translated page and printout must say of itself."""
    if current_language() == ENGLISH.code:
        return None
    return gettext("This translation was made by an AI model and awaits review by a clinician who speaks the language.")


def _filled(text: str, values: Mapping[str, object]) -> str:
    if not values:
        return text
    return _DECIMAL_PLACEHOLDER.sub(lambda found: format_number(values[found[1]], found[2]), text) % values  # type: ignore[arg-type]
