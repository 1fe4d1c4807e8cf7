"""Every text, date and number for a clinician or a patient passes through here, to come out in their language."""

from umbo.language.catalogue import languages
from umbo.language.current import current_language, speaking, translated_by
from umbo.language.formats import format_date, format_moment, format_number, format_percent
from umbo.language.messages import N_, gettext, language_name, ngettext, pgettext, translation_notice, with_full_stop
from umbo.language.stored import retold

__all__ = [
    "N_",
    "current_language",
    "format_date",
    "format_moment",
    "format_number",
    "format_percent",
    "gettext",
    "language_name",
    "languages",
    "ngettext",
    "pgettext",
    "retold",
    "speaking",
    "translated_by",
    "translation_notice",
    "with_full_stop",
]
