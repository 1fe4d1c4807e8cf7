"""Render a package's templates, with everything escaped."""

from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from umbo import __version__
from umbo.vocabulary import percent, title_of


@cache
def templates_of(package: str) -> Environment:
    """The templates in a package's `templates` folder, which may extend `page.html`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("umbo.io.pages")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(condition=title_of, percent=percent)
    environment.globals["version"] = __version__
    return environment


def write_page(path: Path, package: str, template: str, **values: object) -> None:
    """Stream a page to a file, so that a long one need not fit in memory."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(templates_of(package).get_template(template).generate(**values))
