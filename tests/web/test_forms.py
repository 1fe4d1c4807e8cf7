import pytest

from umbo.web.forms import AgeForm, TraceForm


@pytest.mark.parametrize(("count", "unit"), [("6", "weeks"), ("18", "months"), ("1.5", "months"), ("4", "years")])
def test_an_age_comes_back_as_it_was_typed(count, unit):
    typed = AgeForm(count=count, unit=unit)
    assert AgeForm.of(typed.months()) == typed


@pytest.mark.parametrize("high_tone", [False, True])
def test_a_trace_comes_back_as_it_was_typed(high_tone):
    typed = TraceForm(type="C", pressure="-220", compliance="0.5", ecv="0.9", high_tone=high_tone)
    assert TraceForm.of(typed.tympanogram()) == typed
