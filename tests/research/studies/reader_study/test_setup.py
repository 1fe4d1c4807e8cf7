from collections import Counter

import pytest

from tests.research.studies.reader_study.synthetic import ReaderStudy
from tests.research.studies.sets import CLASSES, says, synthetic_set
from umbo.errors import UmboError
from umbo.research.studies.reader_study.design import StudyDesign, create_reader_study


def _openers(sessions):
    return Counter(session.state().progress.turn.round for session in sessions)


def test_everyone_begins_unaided_by_default(store):
    assert _openers(ReaderStudy(store).add_readers(*"abcdef")) == {"unaided": 6}


def test_counterbalancing_is_even_in_each_group_and_overall(store):
    study = ReaderStudy(store, counterbalanced=True)
    juniors, seniors = study.add_readers(*"abc"), study.add_readers(*"def", group="seniors")
    assert _openers(juniors + seniors) == {"unaided": 3, "aided": 3}
    assert _openers(juniors + study.add_readers("g", group="Juniors ")) == {"unaided": 2, "aided": 2}


def test_readers_can_choose_whatever_the_model_can_say(store):
    assert set(ReaderStudy(store, ["wax", "glue"]).project.question.diagnoses) == {*CLASSES, "glue"}


def test_a_model_that_does_not_tell_its_training_needs_vouching_for(store):
    set_id, _ = synthetic_set(store, [{"label": name, "model": says(name, None)} for name in ("wax", "normal")])
    with store.database.writing() as connection:
        study = (connection, "Study", set_id, {"wax": 1, "normal": 1}, StudyDesign())
        with pytest.raises(UmboError, match="does not tell"):
            create_reader_study(*study)
        assert create_reader_study(*study, vouched=True).name == "Study"
