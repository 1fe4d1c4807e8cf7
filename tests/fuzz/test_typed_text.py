"""Whatever is typed as a tympanogram or an age gives a result or an UmboError."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.spoiling import ODD_CELLS
from umbo.core.tympanometry.age import months_of
from umbo.core.tympanometry.entry import parse_entry
from umbo.core.tympanometry.loading import load_tympanogram
from umbo.core.tympanometry.meaning import interpret
from umbo.core.tympanometry.tympanogram import Tympanogram
from umbo.errors import UmboError

WORDS = (
    *("A", "As", "Ad", "B", "C2", "open", "flat", "no seal", "NP", "peak", "ECV", "compliance", "width", "large"),
    *("daPa", "mL", "mmho", "Hz", "kHz", "at", "226", "1000", "-220", "0", "-0", "0.6", "2,4", ".", ",", "(", "٣", "²"),
    *("y", "m", "weeks", "/52", "\0", "\udcff", ".csv", "9" * 100),
)
TEXTS = st.builds(str.join, st.sampled_from(["", " ", " "]), st.lists(st.sampled_from(WORDS), max_size=6))


@given(TEXTS | st.sampled_from(ODD_CELLS), st.none() | st.floats(0, 1500))
def test_an_entry_is_refused_or_can_be_judged_and_stored(text, age_months):
    with suppress(UmboError):
        trace = load_tympanogram(text)
        assert interpret(trace, age_months).reason
        assert Tympanogram.model_validate_json(trace.model_dump_json()) == trace


@given(st.integers(-400, 200), st.integers(5, 400), st.integers(20, 500))
def test_a_summary_reads_back_as_the_same_trace(pressure, compliance, ecv):
    trace = parse_entry(f"{compliance / 100} ml at {pressure} daPa, volume {ecv / 100}")
    again = parse_entry(trace.summary)
    assert (again.peak_pressure_dapa, again.peak_compliance_ml, again.ecv_ml) == (pressure, compliance / 100, ecv / 100)
    assert again.type == trace.type


@given(TEXTS | st.sampled_from(ODD_CELLS))
def test_an_age_is_possible_or_refused(text):
    with suppress(UmboError):
        assert 0 <= months_of(text) <= 1500


@pytest.mark.parametrize("text", ["a\0.csv", "1000 Hz \udcff", "\udcff.csv"])
def test_what_is_no_text_is_refused(text):
    with pytest.raises(UmboError):
        load_tympanogram(text)
