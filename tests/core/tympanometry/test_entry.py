from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.tympanogram import TEXTBOOK, Tympanogram, TympanogramError


@pytest.mark.parametrize(
    ("text", "kind", "pressure", "compliance", "ecv"),
    [
        ("B, ECV 0.6", "B", None, None, 0.6),
        ("type as", "As", None, None, None),
        ("Type A(d).", "Ad", None, None, None),
        ("flat 2,4 ml", "B", None, None, 2.4),
        ("B - 0.6 cc", "B", None, None, 0.6),
        ("B (ECV: .8mL) 226Hz", "B", None, None, 0.8),
        ("B, 0.6 ml ECV", "B", None, None, 0.6),
        ("B, ECV 0.6.", "B", None, None, 0.6),
        ("Type B w/ ECV 0.6", "B", None, None, 0.6),
        ("no seal obtained", None, None, None, None),
        ("OPEN", "open", None, None, None),
        ("C -220 daPa", "C", -220, None, None),
        ("C2 \N{MINUS SIGN}220", "C", -220, None, None),
        ("-220 daPa", "C", -220, None, None),
        ("no seal", None, None, None, None),
        ("could not obtain a seal", None, None, None, None),
        ("ECV 1.1 ml, peak 0.6 ml, -20 daPa", "A", -20, 0.6, 1.1),
        ("0.6 ml at -20 daPa, ECV 1.2", "A", -20, 0.6, 1.2),
        ("ECV: 1.2 ml @ +200 daPa, SC 0.6, TPP -20", "A", -20, 0.6, 1.2),
        ("A, ECV = 1.2 ml at -20 daPa", "A", -20, None, 1.2),
        ("peak -20 daPa 0.15 ml", "As", -20, 0.15, None),
        ("TPP +5 daPa; Ytm 2.8 mmho; TW 30 daPa; Vea 1.3 cm³", "Ad", 5, 2.8, 1.3),
        ("ECV=0.9 SC=NP TPP=NP", "B", None, None, 0.9),
        ("Peak Ya = 0.6 mmho, +200 Vea = 0.8 cc, TPP = -20 daPa, GR (width) = 90 daPa", "A", -20, 0.6, 0.8),
        ("Peak Ya NP mmho +200 Vea 0.8 cc TPP NP daPa GR NP daPa", "B", None, None, 0.8),
        ("Peak Ya: no peak, Vea 0.8", "B", None, None, 0.8),
        ("NP, ECV 0.8", "B", None, None, 0.8),
        ("compliance 0.0, ECV 0.7", "B", None, 0, 0.7),
        ("compliance 0.1, ECV 0.7, no peak", "B", None, 0.1, 0.7),
    ],
)
def test_entries_as_clinicians_type_them(text, kind, pressure, compliance, ecv):
    entry = parse_entry(text)
    assert (entry.type, entry.peak_pressure_dapa, entry.peak_compliance_ml, entry.ecv_ml) == (
        kind,
        pressure,
        compliance,
        ecv,
    )
    assert Tympanogram.model_validate_json(entry.model_dump_json()) == entry


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("A/B", "more than one type"),
        ("not B", '"not" is not understood'),
        ("B?", "not understood"),
        ("right A", "names a side"),
        ("A 0.6 ml", "ambiguous"),
        ("C 220", "no name or unit"),
        ("ECV 1.2", "cannot be told"),
        ("B, ECV", "no number"),
        ("B, ECV >5.0", "a limit and no value"),
        ("A w/o peak", "not understood"),
        ("A, ECV 0", "impossible"),
        ("B, ECV 60", "impossible"),
        ("B, ECV -0.6", "impossible"),
        ("B, ECV 0.6-0.8", "impossible"),
        ("C -2200 daPa", "impossible"),
        ("B, ECV 20 daPa", "measured in mL"),
        ("B, ECV 0.6, ECV 2.6", "twice"),
        ("A -220 daPa", "contradict type A"),
        ("C 220 daPa", "minus sign"),
        ("C -20 daPa", "contradict type C"),
        ("B, compliance 0.9", "contradict type B"),
        ("As, compliance 1.0", "contradict type As"),
        ("open, peak 0.8 ml", "contradict"),
        ("A, no seal", "did not seal"),
        ("A 123 Hz", "no probe tone"),
        ("A" * 1000, "longer than"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_cause(text, cause):
    with pytest.raises(TympanogramError, match=cause):
        parse_entry(text)


def test_the_cutoffs_decide_the_type_of_numbers():
    assert parse_entry("-120 daPa, compliance 0.7").type == "A"
    assert parse_entry("-120 daPa, compliance 0.7", TEXTBOOK).type == "C"


def test_an_abnormal_letter_from_another_school_is_kept_and_a_normal_one_is_not():
    entry = parse_entry("C -120 daPa")
    assert entry.type == "C"
    assert "textbook" in entry.remark
    with pytest.raises(TympanogramError, match="contradict"):
        parse_entry("A -120 daPa", TEXTBOOK)


@pytest.mark.parametrize("text", ["1000 Hz peaked", "A (1 kHz)", "flat, 1,000Hz"])
def test_a_1000_hz_entry_is_stored_and_not_typed(text):
    entry = parse_entry(text)
    assert (entry.source, entry.probe_hz, entry.type) == (text, 1000, None)


WORDS = [
    "A",
    "B",
    "C",
    "open",
    "ECV",
    "peak",
    "sc",
    "at",
    "ml",
    "daPa",
    "Hz",
    "-",
    ",",
    ".",
    "0",
    "220",
    "1.5",
    " ",
    "٣",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join) | st.text(max_size=20))
def test_any_text_gives_a_type_or_says_why_not(text):
    with suppress(TympanogramError):
        entry = parse_entry(text)
        assert entry.type or entry.remark
