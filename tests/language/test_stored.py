"""A record is the same whoever made it, and each reader gets it in their language."""

import numpy as np
import pytest

from tests.catalogue import TRANSLATED
from tests.predictions import prediction, segment
from umbo.core.pipeline.reading import reading_of, reworded
from umbo.core.tympanometry.curve import type_curve
from umbo.core.tympanometry.entry import parse_entry
from umbo.language import retold, speaking

SWEEP = np.linspace(-400, 200, 100)


def traces():
    entries = ["B, ECV 0.6", "C -120 daPa, compliance 0.5", "no seal", "open, no seal", "A 1000 Hz", "A, ECV 3"]
    curves = [(SWEEP, 0.5 * np.exp(-((SWEEP / 60) ** 2))), (SWEEP[50:], np.ones(50)), (SWEEP[30:], np.ones(70))]
    return [None, *map(parse_entry, entries), *(type_curve(*curve, source="curve") for curve in curves)]


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_stored_reading_reads_as_if_it_were_made_in_the_readers_language(code):
    stored_traces = traces()
    with speaking(code):
        assert traces() == stored_traces
    seen = [prediction(segment(effusion=0.6)), prediction(segment(normal=0.97)), prediction(obstacle="dark")]
    for one, trace in ((one, trace) for one in seen for trace in stored_traces):
        stored = reading_of(one, source="", age_months=48, tympanogram=trace)
        with speaking(code):
            fresh, shown = reading_of(one, source="", age_months=48, tympanogram=trace), reworded(stored, one)
            assert (shown.reason, shown.not_assessed) == (fresh.reason, fresh.not_assessed)
            assert " the " not in shown.reason


def test_a_reading_without_codes_is_translated_by_its_sentences():
    seen = prediction(segment(effusion=0.6))
    stored = reading_of(seen, source="", age_months=48, tympanogram=parse_entry("C -220 daPa"))
    with speaking("fr"):
        shown = reworded(stored.model_copy(update={"reasons": ()}), seen).reason
    assert "liquide" in shown
    assert " the " not in shown


def test_a_sentence_that_is_no_message_stays_as_it_was():
    with speaking("hi"):
        assert retold("Seen: wax, twice. Hold still.") == "Seen: wax, twice. स्थिर रखें।"
