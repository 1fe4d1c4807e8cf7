"""Every language has every message, whole."""

import ast
import re
from collections import Counter
from functools import cache

import pytest
from babel.messages.catalog import Message

from tests.catalogue import PACKAGE, TRANSLATED, extracted, load, template
from umbo.errors import UsageError
from umbo.language import catalogue, gettext, language_name, languages, ngettext, speaking
from umbo.language.catalogue import catalogue_of, spellings_of
from umbo.language.typed import _meanings_by_key
from umbo.vocabulary import Choice, Condition, diagnosis_title, side_of

RENEW = "Run python -m tests.catalogue, and translate what it adds"
_KEPT = re.compile(r"%\(\w+\)[-+.\d]*[a-z]|%|<[^>]*>|--[a-z][-a-z]*|`[^`]*`")

loaded = cache(load)


def keys_of(messages):
    return {(message.context, message.id) for message in messages if message.id}


def forms_of(texts):
    return list(texts) if isinstance(texts, tuple) else [texts]


def faults_of(message, plurals):
    english, forms = forms_of(message.id), forms_of(message.string)
    if not all(forms):
        return ["missing"]
    checks = {
        "fuzzy": message.fuzzy,
        "plural forms": len(forms) != (plurals if message.pluralizable else 1),
        "placeholders, markup or options": any(set(_KEPT.findall(f)) != set(_KEPT.findall(english[-1])) for f in forms),
        "order of markup": any(re.findall("<[^>]*>", f) != re.findall("<[^>]*>", english[-1]) for f in forms),
        "outer spaces": any(
            (f[0] == " ", f[-1] == " ") != (english[0][0] == " ", english[0][-1] == " ") for f in forms
        ),
    }
    return [fault for fault, holds in checks.items() if holds]


def test_the_template_holds_every_message():
    assert keys_of(template()) == keys_of(extracted()), RENEW


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_message_is_translated_and_whole(code):
    messages = loaded(code)
    assert keys_of(messages) == keys_of(template()), RENEW
    assert {m.id: faults for m in messages if m.id and (faults := faults_of(m, messages.num_plurals))} == {}


@pytest.mark.parametrize(
    ("english", "translation", "fault"),
    [
        ("Good", "", "missing"),
        ("By %(name)s", "Por %(nombre)s", "placeholders, markup or options"),
        ("By %(name)s", "Por %(name)s, 5 %", "placeholders, markup or options"),
        ("<b>Now</b>", "</b>Ya<b>", "order of markup"),
        (("%(num)s day", "%(num)s days"), ("%(num)s día",), "plural forms"),
        (" and ", "y", "outer spaces"),
    ],
)
def test_a_broken_message_is_found(english, translation, fault):
    assert faults_of(Message(english, translation), 2) == [fault]


@pytest.mark.parametrize("code", TRANSLATED)
def test_umbo_reads_a_catalogue_as_babel_does(code):
    by_babel = {
        (m.context or "", forms_of(m.id)[0]): forms_of(m.string)
        for m in loaded(code)
        if m.id and all(forms_of(m.string))
    }
    assert {key: forms for key, forms in catalogue_of(code).entries.items() if key[1]} == by_babel
    assert {kind: set(names) for kind, names in spellings_of(code).items()} == {
        kind: set(names) for kind, names in spellings_of("en").items()
    }


@pytest.mark.parametrize("code", TRANSLATED)
def test_no_two_choices_share_a_name(code):
    with speaking(code):
        lists = [
            map(diagnosis_title, Condition),
            *([choice.words for choice in kind] for kind in Choice.__subclasses__()),
        ]
        assert [name for names in lists for name, count in Counter(names).items() if count > 1] == []


def test_a_language_is_added_by_adding_its_file(tmp_path, monkeypatch):
    (tmp_path / "en.po").write_bytes((catalogue.FOLDER / "en.po").read_bytes())
    (tmp_path / "pl.po").write_text(
        'msgid ""\nmsgstr "Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);\\n"\n\n'
        'msgctxt "spellings: side"\nmsgid "right"\nmsgstr "prawe"\n\n'
        'msgctxt "this language\'s own name"\nmsgid "English"\nmsgstr "Polski"\n\n'
        '#, fuzzy, python-format\n#| msgid "God"\nmsgid "Good"\nmsgstr "Bóg"\n\n'
        'msgid "%(num)s year"\nmsgid_plural "%(num)s years"\n'
        'msgstr[0] "%(num)s rok"\nmsgstr[1] "%(num)s lata"\nmsgstr[2] "%(num)s lat"',
        "utf-8",
        newline="\r\n",
    )
    caches = (languages, catalogue_of, spellings_of, _meanings_by_key)
    monkeypatch.setattr(catalogue, "FOLDER", tmp_path)
    try:
        for cached in caches:
            cached.cache_clear()
        assert (languages(), language_name("pl"), side_of("Prawe")) == (("en", "pl"), "Polski", "right")
        with speaking("pl"):
            assert [ngettext("%(num)s year", "%(num)s years", n) for n in (1, 3, 7)] == ["1 rok", "3 lata", "7 lat"]
            assert (gettext("Good"), gettext("%(ml).1f mL", ml=1.5)) == ("Good", "1,5 mL")
    finally:
        for cached in caches:
            cached.cache_clear()


def test_an_unknown_language_names_the_choices():
    with pytest.raises(UsageError, match=r"Choose from en, .*es, .*fr"):
        speaking("../es")


def test_no_message_is_built_before_it_is_translated():
    built = [
        f"{path.name}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("gettext", "ngettext", "pgettext", "N_")
        and isinstance(node.args[node.func.id == "pgettext"], ast.JoinedStr | ast.BinOp)
    ]
    assert built == []
