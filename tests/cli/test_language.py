"""Hindi has no Latin letters, so a Latin word has gone round the catalogue. It also reaches the workers."""

import re
from pathlib import Path

from tests.pictures import desk, in_speculum, save
from tests.web.pseudo import latin_words
from tests.web.test_language import untranslated

TABLE = """फ़ाइल,मरीज़,कान,उम्र,टिम्पैनोग्राम,लक्षण,खतरे के संकेत,सुनने की जाँच,गाँव
१.jpg,आरती,दायाँ,४ साल,टाइप बी,बुखार,,रेफ़र,पुर
२.jpg,आरती,बायाँ,४ साल,,बुखार,,पास,पुर
३.jpg,राम,दोनों,२ महीने,,,चक्कर,,पुर
"""
KEPT = {"ai", "ecv", "jpg", "csv", "jsonl", "html", "index", "readings", "register"}
RULE = re.compile(r'(?<=title=")\w+:')  # it goes by its identifier


def test_the_terminal_the_contact_sheet_and_the_register_are_translated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(in_speculum(), Path("१.jpg"))
    save(desk(), Path("२.jpg"))
    Path("सूची.csv").write_text(TABLE, "utf-8")
    runs = [
        cli("analyze", "सूची.csv", "--out", "नतीजे", "--language", "hi"),
        cli("analyze", "१.jpg", "--age", "2m", "--red-flag", "vertigo", "--tympanogram", "C", "--language", "hi"),
    ]
    assert "आज ही" in runs[0].out
    assert latin_words(" ".join(run.out + run.err for run in runs).replace(str(tmp_path), "")) - KEPT == set()
    pages = {page.name: RULE.sub("", page.read_text("utf-8")) for page in Path("नतीजे").rglob("*.html")}
    assert "register.html" in pages
    assert {name: words for name, html in pages.items() if (words := untranslated(html) - KEPT)} == {}
    assert all('<html lang="hi">' in html and "AI मॉडल" in html for html in pages.values())
