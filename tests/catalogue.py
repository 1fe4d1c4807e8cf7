"""Extract the catalogue's messages. `python -m tests.catalogue` renews `umbo.pot`."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po

import umbo

PACKAGE = Path(umbo.__file__).parent
TEMPLATE = PACKAGE / "language" / "umbo.pot"
SOURCES = [("**.py", "python"), ("**.html", "jinja2"), ("**.js", "javascript")]
OPTIONS = {"**.html": {"trimmed": "true", "silent": "false", "newstyle_gettext": "true"}}


def extracted():
    catalogue = Catalog(charset="utf-8")
    for name, _, message, *_ in extract_from_dir(PACKAGE, SOURCES, OPTIONS):
        catalogue.add(message, locations=[(Path(name).as_posix(), None)])
    return catalogue


if __name__ == "__main__":
    with TEMPLATE.open("wb") as file:
        file.write(b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n')
        write_po(file, extracted(), omit_header=True, sort_by_file=True, width=120)
