import pytest

from tests.research.studies.reader_study.synthetic import ReaderStudy
from umbo.errors import UmboError
from umbo.research.studies.participants import add_participants, participant_by_key


@pytest.mark.parametrize(
    ("names", "problem"),
    [
        (["Ada", " ada "], "twice"),
        (["7", "007"], "twice"),
        (["Ada", "N/A"], "empty cell"),
        (["", " "], "at least one"),
        (map(str, range(501)), "at most 500"),
    ],
)
def test_names_that_cannot_be_told_apart_or_are_too_many_are_refused(store, names, problem):
    project = ReaderStudy(store).project
    with store.database.writing() as connection, pytest.raises(UmboError, match=problem):
        add_participants(connection, project.id, names)


def test_groups_that_differ_by_a_sign_stay_apart_and_respelt_ones_join(store):
    project, typed = ReaderStudy(store).project, {"Ada": "<5 years", "Ben": ">5 years", "Cy": ">5  Years"}
    with store.database.writing() as connection:
        added = [add_participants(connection, project.id, [name], group)[0] for name, group in typed.items()]
    assert [one.group for one in added] == ["<5 years", ">5 years", ">5 years"]


def test_only_the_whole_key_finds_its_holder(store):
    project = ReaderStudy(store).project
    with store.database.writing() as connection:
        (ada,) = add_participants(connection, project.id, ["Ada"])
        found = [participant_by_key(connection, key) for key in (ada.key, ada.key[:-1], ada.page_id, "", "\ud800")]
    assert found == [ada, None, None, None, None]
