import re

import pytest

from tests.research.studies.sets import synthetic_set
from tests.web.labelling import Labelling
from umbo.research.studies.projects import MOST_DIAGNOSES, MOST_FINDINGS, Question
from umbo.vocabulary import DRUM_FEATURES
from umbo.web.studies.screens import shortcut_keys


@pytest.fixture
def sixth_feature(monkeypatch):
    monkeypatch.setitem(DRUM_FEATURES, "light_reflex", ("yes", "no"))


def names(kind, count):
    return [f"{kind} {number}" for number in range(count)]


@pytest.mark.usefixtures("sixth_feature")
@pytest.mark.parametrize(("diagnoses", "findings"), [(3, 1), (14, 4), (MOST_DIAGNOSES, MOST_FINDINGS)])
def test_a_sixth_drum_feature_gets_a_key_that_nothing_else_on_the_screen_has(room, records, diagnoses, findings):
    form = {"diagnoses": names("kind", diagnoses), "findings": names("sign", findings), "features": list(DRUM_FEATURES)}
    labelling = Labelling.start(room, records, synthetic_set(records, ["wax", "wax"])[0], **form)
    first = labelling.screen("Ann")
    html = labelling.answer("Ann", first["ticket"], labelling.project.question.diagnoses[0])[
        "html"
    ]  # with Back and All
    assert re.findall(r'<select name="(\w+)" data-key="[a-z]"', html) == list(DRUM_FEATURES)
    keys = re.findall(r'data-key="([^"]*)"', html)
    assert all(keys)
    assert len(set(keys)) == len(keys)
    assert not {"o", "p", "z"} & set(keys)  # the outline, pause and drop of other screens


def test_diagnoses_past_the_tenth_take_the_letters_that_findings_leave():
    keys = shortcut_keys(
        Question(diagnoses=names("kind", 12), findings=("tube", "wax"), features=("position", "colour"))
    )
    assert {part: "".join(own.values()) for part, own in keys.items()} == {
        "diagnoses": "1234567890er",
        "findings": "qw",
        "features": "as",
    }
