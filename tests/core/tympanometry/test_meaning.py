import pytest

from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.meaning import interpret

FLUID, HOLE, EITHER = ("effusion", "acute_otitis_media"), ("perforation", "tube"), ("effusion", "perforation")


@pytest.mark.parametrize(
    ("entry", "years", "suggests"),
    [
        ("B, ECV 0.6", 3, FLUID),
        ("B, ECV 1.0", 3, EITHER),
        ("B, ECV 1.5", 3, HOLE),
        ("B, ECV 1.1", 7, EITHER),
        ("B, ECV 1.45", 10, EITHER),
        ("B, ECV 1.5", 40, FLUID),
        ("B, ECV 2.0", 40, EITHER),
        ("B, ECV 2.4", 40, HOLE),
        ("B, ECV 1.0", None, EITHER),
        ("B, ECV 2.0", None, EITHER),
        ("B, ECV 2.4", None, HOLE),
        ("B, ECV 0.2", 3, ("wax",)),
        ("B, large volume", 3, HOLE),
        ("B, large ECV 1.2", 40, EITHER),
        ("A, ECV 3.0", 40, ("normal",)),
        ("A", 0.5, ("normal",)),
        ("A", None, ()),
        ("A, width 260 daPa", 4, ()),
        ("A +150 daPa", 4, ()),
        ("As, compliance 0.1", 4, ()),
        ("C", None, ("retraction",)),
    ],
)
def test_what_a_trace_suggests_at_an_age(entry, years, suggests):
    assert interpret(parse_entry(entry), years and years * 12).suggests == suggests


@pytest.mark.parametrize("entry", ["A", "B, ECV 0.5", "C", "open"])
def test_under_six_months_nothing_is_suggested(entry):
    meaning = interpret(parse_entry(entry), 5.9)
    assert meaning.suggests == ()
    assert "six months" in meaning.reason
