"""`python -m tests.catalogue` renews `umbo.pot` from the source, and gives every language its new messages, empty."""

from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

import umbo
from umbo.core.protocol import default_protocol
from umbo.language import languages
from umbo.language.catalogue import FOLDER

PACKAGE = Path(umbo.__file__).parent
TEMPLATE = FOLDER / "umbo.pot"
SOURCES = [("**.py", "python"), ("**.html", "jinja2"), ("**.js", "javascript")]
OPTIONS = {"**.html": {"trimmed": "true", "silent": "false", "newstyle_gettext": "true"}}
TRANSLATED = languages()[1:]


def extracted():
    """The source's messages, after the spellings, which `en.po` lists."""
    catalogue = Catalog(charset="utf-8")
    for spelling in list(load("en"))[1:]:
        catalogue.add(spelling.id, context=spelling.context, auto_comments=[f"In English: {spelling.string}"])
    found = extract_from_dir(PACKAGE, SOURCES, OPTIONS, comment_tags=["Translators:"], strip_comment_tags=True)
    for name, _, message, comments, context in found:
        catalogue.add(message, locations=[(Path(name).as_posix(), None)], auto_comments=comments, context=context)
    for sentence in default_protocol().sentences:
        catalogue.add(sentence, locations=[("core/protocol/default.toml", None)])
    return catalogue


def template():
    with TEMPLATE.open("rb") as file:
        return read_po(file)


def load(code):
    with (FOLDER / f"{code}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def save(catalogue, code):
    _write(catalogue, FOLDER / f"{code}.po", no_location=True)


def _write(catalogue, path, **options):
    """Under the file's own header, which Babel would fill with dates and placeholders."""
    header, body = path.read_bytes().partition(b"\n\n")[0].rstrip(), BytesIO()
    write_po(body, catalogue, omit_header=True, ignore_obsolete=True, width=120, **options)
    path.write_bytes(header + b"\n\n" + body.getvalue().rstrip() + b"\n")


if __name__ == "__main__":
    messages = extracted()
    _write(messages, TEMPLATE)
    for code in TRANSLATED:
        catalogue = load(code)
        catalogue.update(messages, no_fuzzy_matching=True)
        for message in catalogue:
            message.auto_comments = []
        save(catalogue, code)
