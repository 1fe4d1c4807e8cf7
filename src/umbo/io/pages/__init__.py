"""The one Jinja set-up and style sheet for every page that Umbo makes, with every value escaped."""

from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from umbo import __version__
from umbo.language import (
    current_language,
    format_date,
    format_moment,
    format_number,
    format_percent,
    gettext,
    language_name,
    languages,
    pgettext,
    translation_notice,
    with_full_stop,
)
from umbo.language.current import current_catalogue
from umbo.vocabulary import percent, title_of


@cache
def templates_of(package: str) -> Environment:
    """The templates in a package's `templates` folder, which may extend `page.html`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("umbo.io.pages")]),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_callables(  # type: ignore[attr-defined]
        gettext,
        lambda one, several, num: current_catalogue().ngettext(one, several, num),
        newstyle=True,
        pgettext=pgettext,
    )
    environment.filters.update(
        condition=title_of,
        percent=percent,
        day=format_date,
        moment=format_moment,
        number=format_number,
        share=format_percent,
        with_full_stop=with_full_stop,
    )
    environment.globals.update(
        {shared.__name__: shared for shared in (current_language, language_name, languages, translation_notice)},
        version=__version__,
    )
    return environment


def write_page(path: Path, package: str, template: str, **values: object) -> None:
    """Stream a page to a file, so that a long one need not fit in memory."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(templates_of(package).get_template(template).generate(**values))
