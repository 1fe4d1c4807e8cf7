"""The pictures here show no ear, so nothing depends on the model."""

from pathlib import Path

import pytest

import umbo
from tests.pictures import desk, save
from umbo.io.tables import read_table
from umbo.language import current_language, speaking


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("abc"):
        save(desk(seed=seed), tmp_path / f"{name}.jpg")


def table(text):
    Path("visits.csv").write_text(text, encoding="utf-8")
    return "visits.csv"


def register(*columns):
    return [tuple(map(row.text, columns)) for row in read_table("out/register.csv", required=columns).rows]


def test_a_red_flag_stands_above_a_picture_that_cannot_be_opened(cli):
    options = ["--age", "2m", "--symptom", "fever", "--red-flag", "swelling_behind_ear", "--days", "2"]
    shown = cli("analyze", "gone.jpg", *options, "--hearing", "refer").out
    assert shown.index("same-day") < shown.index("Error") < shown.index("Check again in 14 to 21 days")
    [line] = cli("analyze", "gone.jpg", *options, "--json").out.splitlines()
    reading = umbo.analyze("gone.jpg", age="2m", symptoms="fever", red_flags=["swelling_behind_ear"], days=2)
    assert line == reading.to_json()
    assert (reading.next_step.action, reading.next_step.within_days) == ("same_day", 0)
    assert reading.red_flags == ("swelling_behind_ear", "infant_fever")


@pytest.mark.parametrize(
    "options",
    [["--symptom", "cough"], ["--red-flag", "fever"], ["--days", "-1"], ["--hearing", "good"], ["--language", "xx"],
     ["--protocol", "gone.toml"], ["b.jpg", "--hearing", "pass"]],
)  # fmt: skip
def test_an_option_that_is_not_understood_is_wrong_usage(cli, options):
    run = cli("analyze", "a.jpg", *options)
    assert (run.status, run.out) == (2, "")
    assert options[1] in run.err


@pytest.mark.parametrize(
    ("header", "cells", "rule", "named"),
    [
        ("symptoms,days", "ear_pain discharge,3 weeks", "discharge_chronic", None),
        ("Síntomas,Edad", '"dolor de oído y fiebre",4 años', "fever", None),
        ("symptoms,red_flags", "none,no", "drum_not_seen", None),
        ("symptoms", "itch; vertigo", "red_flag", None),
        ("Fever,Facial weakness,age", "yes,0,6w", "red_flag", None),
        ("side,age,tympanogram,days,hearing,vertigo", "up,4,Z,long,ok,sí", "red_flag", ["up", "4", "Z", "long", "ok"]),
        ("red_flags", '"a lump, battery"', "red_flag", ["a lump"]),
        ("red_flags", "a lump", "unclear_red_flag", ["a lump"]),
        ("vertigo", "maybe", "unclear_red_flag", ["maybe"]),
        ("symptoms,age", "cough/fever,4y", "fever", ["cough"]),
    ],
)
def test_whatever_is_understood_in_a_row_counts_and_the_rest_is_named(header, cells, rule, named):
    [reading] = umbo.analyze_many(table(f"path,{header}\na.jpg,{cells}\n"))
    assert (reading.next_step.rule, reading.status, reading.extra) == (rule, "error" if named else "not_an_ear", {})
    assert all(f'"{cell}"' in reading.reason for cell in named or ())


def test_a_patients_rows_count_together_wherever_they_stand(cli):
    rows = "a.jpg,Ana,R,4y,,1\nb.jpg,007,R,2m,,2\nc.jpg,Ana,R,,,3\ngone.jpg,7,L,,fever,2\nc.jpg,Ana,L,4y,,1\n"
    run = cli("analyze", table(f"path,patient,side,age,symptoms,site\n{rows}"), "--json", "--out", "out")
    assert [line["next_step"]["action"] for line in run.json] == ["repeat", "same_day", "repeat", "same_day", "repeat"]
    assert Path("out/readings.jsonl").read_text() == run.out
    assert register("patient", "age", "action") == [
        ("007", "8 weeks", "same_day"),
        ("Ana", "4 years", "repeat"),
        ("Ana", "", "repeat"),
    ]
    sheet = Path("out/index.html").read_text(encoding="utf-8")
    assert sorted(["a.jpg", "b.jpg", "gone.jpg"], key=lambda name: sheet.index(f">{name}<"))[-1] == "a.jpg"
    assert ">a.jpg<" not in Path("out/contact-sheets/sheet-same_day-1.html").read_text(encoding="utf-8")


def test_a_corrected_table_corrects_the_register_even_while_a_file_is_away(cli):
    cli("analyze", table("path,patient,side\na.jpg,<i>,R\ntypo.jpg,<i>,L\n"), "--out", "out")
    run = cli("analyze", table("path,patient,side,symptoms\na.jpg,<i>,R,itch\nb.jpg,<i>,L,\n"), "--out", "out")
    assert "Resuming: 1 of 2" in run.err
    assert register("patient", "rule") == [("<i>", "symptoms")]
    Path("a.jpg").unlink()
    cli("analyze", table("path,patient,side,vertigo\na.jpg,<i>,R,yes\nb.jpg,<i>,L,\n"), "--out", "out")
    assert register("patient", "rule") == [("<i>", "red_flag")]
    assert read_table("out/readings.csv", required=["status"]).rows[0].text("status") == "not_an_ear"
    assert not [page for page in Path("out").rglob("*.html") if "<i>" in page.read_text(encoding="utf-8")]


def test_a_users_own_register_is_never_replaced(cli):
    cli("analyze", "a.jpg", "--out", "out")
    Path("out/register.csv").write_text("mine")
    assert cli("analyze", table("path,patient\na.jpg,Ana\n"), "--out", "out").status == 2
    assert Path("out/register.csv").read_text() == "mine"


def test_a_language_reaches_the_workers_and_changes_prose_only(cli):
    def without_prose(value):
        if isinstance(value, dict):
            return {key: without_prose(one) for key, one in value.items() if key not in ("reason", "fingerprint")}
        return list(map(without_prose, value)) if isinstance(value, list) else value

    visits = table("path,patient,vertigo\na.jpg,Ana,yes\ngone.jpg,Bo,\n")
    english, french = (
        cli("analyze", visits, "--json", "--out", "out", "--language", code).json for code in ("en", "fr")
    )
    assert without_prose(french) == without_prose(english)
    with speaking("fr"):
        alone = umbo.analyze("a.jpg", red_flags="vertigo")
    assert (french[0]["reason"], french[0]["next_step"]["reason"]) == (alone.reason, alone.next_step.reason)
    assert alone.reason != english[0]["reason"]
    assert alone.next_step.reason != english[0]["next_step"]["reason"]
    for reading, line in zip(umbo.analyze_many(visits, language="fr"), french, strict=True):
        assert (reading.reason, current_language()) == (line["reason"], "en")


def test_a_clinic_writes_edits_checks_and_uses_its_protocol(cli):
    assert cli("protocol", "--out", "ours.toml").status == 0
    text = Path("ours.toml").read_text(encoding="utf-8")
    Path("ours.toml").write_text(text.replace("The drum has not been seen.", "Ask Sister Mary."), encoding="utf-8")
    assert cli("protocol", "--out", "ours.toml").status == 2
    checked = cli("protocol", "ours.toml").out
    assert "Rules changed: drum_not_seen" in checked
    [line] = cli("analyze", "a.jpg", "--protocol", "ours.toml", "--json").json
    assert (line["next_step"]["reason"], line["next_step"]["protocol"] in checked) == ("Ask Sister Mary.", True)
    assert umbo.analyze("a.jpg", protocol="ours.toml").next_step.reason == "Ask Sister Mary."
