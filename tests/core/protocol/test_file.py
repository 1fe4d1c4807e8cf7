from pathlib import Path

import pytest

from umbo.core.protocol import (
    EarFacts,
    Facts,
    ProtocolError,
    default_protocol,
    default_text,
    load_protocol,
    parse_protocol,
    plan_for,
)
from umbo.core.protocol.rules import FixedRule
from umbo.language import speaking


def edited(old, new):
    assert old in default_text()
    return parse_protocol(default_text().replace(old, new, 1), "ours.toml")


def test_any_edit_but_of_comments_and_layout_changes_the_version(tmp_path):
    (path := tmp_path / "notepad.toml").write_text(f"# Ours\n{default_text()}", "utf-8-sig", newline="\r\n")
    assert load_protocol(path).version == default_protocol().version
    for old, new in [("within_days = 180", "within_days = 120"), ("Nothing was found.", "All is well.")]:
        assert edited(old, new).version != default_protocol().version


def test_an_edit_changes_the_step_and_a_clinics_words_stay_as_typed():
    ours = edited(
        'within_days = 180 }]\nreason = "A ventilation tube is checked until it has come out."',
        'within_days = 120 }]\nreason = "100% of tubes: see %(name)s."',
    )
    with speaking("es"):
        step = plan_for(Facts(ears=[EarFacts(diagnosis=["tube"])]), ours).step
        assert (step.within_days, step.explanation) == (120, "100% of tubes: see %(name)s.")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('edition = "1"', "edition = ", "line {line}"),
        ("within_days = 180", "within_day = 180", 'rule "tube", then 1, within_day: there is no such key'),
        ("within_days = 180", "within_days = -1", 'rule "tube", then 1, within_days: .* not -1'),
        (", within_days = 180", "", 'rule "tube", then 1: recheck needs within_days'),
        ('action = "recheck", within_days = 180', 'action = "wait", within_days = 180', "'same_day'.* not 'wait'"),
        ('finding = ["tube"]', 'finding = ["tubes"]', 'rule "tube", when 1, finding 1: "tubes" is no condition'),
        ('finding = ["tube"]', 'finding = "tube"', 'rule "tube", when 1, finding: write a list'),
        ('finding = ["tube"]', "", 'rule "tube", when 1: an empty clause'),
        ('finding = ["tube"]', "lasted_days = 5", "lasted_days needs finding"),
        ('id = "tube"', 'id = "wax"', 'two rules have the id "wax"'),
        ('id = "tube"', 'id = "red_flag"', "built in"),
        ('id = "tube"', "", r"rule \d+, id: this key is missing"),
        ('finding = ["normal"]', 'view = ["uncertain"]', 'rule "normal": none is only for'),
    ],
)
def test_a_fault_is_named_with_its_line_or_rule(old, new, named):
    line = default_text()[: default_text().index(old)].count("\n") + 1
    with pytest.raises(ProtocolError, match=f"ours.toml.*{named.format(line=line)}"):
        edited(old, new)


@pytest.mark.parametrize(
    ("content", "named"),
    [(b"", "missing"), ("é".encode("utf-16"), "UTF-8"), (b"#" * 300_000, "over"), (None, "No such")],
)
def test_a_file_that_is_no_protocol_is_refused(tmp_path, content, named):
    if content is not None:
        (tmp_path / "p.toml").write_bytes(content)
    with pytest.raises(ProtocolError, match=named):
        load_protocol(tmp_path / "p.toml")


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[3] / "docs/reference/next-step.md").read_text(encoding="utf-8")
    assert not [
        name for name in (*FixedRule, *(rule.id for rule in default_protocol().rules)) if f"`{name}`" not in manual
    ]
