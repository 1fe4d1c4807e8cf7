"""Dates and numbers as the current language writes them. English does without Babel, which is slow to load."""

from datetime import date, datetime

from umbo.language.catalogue import ENGLISH
from umbo.language.current import current_language


def format_date(when: date, *, long: bool = False) -> str:
    """4 Jan 2027, or 4 January 2027. The month is a word, so that nobody takes it for the day."""
    if current_language() == ENGLISH.code:
        return f"{when.day} {when:{'%B' if long else '%b'}} {when.year}"
    from babel import dates

    return dates.format_date(when, "long" if long else "medium", current_language())


def format_moment(when: datetime) -> str:
    return f"{format_date(when)}, {when:%H:%M}"


def format_number(value: float, spec: str = "g") -> str:
    """As Python's `format`, with the language's decimal sign. Thousands are never grouped: 1.000 reads two ways."""
    if current_language() == ENGLISH.code:
        return format(value, spec)
    from babel import numbers

    return format(value, spec).replace(".", numbers.get_decimal_symbol(current_language()))


def format_percent(share: float) -> str:
    """A fraction in whole percent."""
    if current_language() == ENGLISH.code:
        return f"{share:.0%}"
    from babel import numbers

    return numbers.format_percent(round(share * 100) / 100, locale=current_language())
