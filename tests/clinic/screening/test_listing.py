from datetime import date

import pytest

from tests.clinic.screening.school import child, new_day
from umbo.clinic.records import Person, RecordError
from umbo.clinic.screening.listing import NEW, preview, put_on_list
from umbo.clinic.screening.places import places_of

LAST_YEAR = date(2026, 1, 5)


def verdict(match):
    return "known" if match.known else "ask" if match.candidates else "new"


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (child("Ana Silva", "2019-03-04", number="3"), child("SILVA, Ana", "2019-03-04", number="9"), "known"),
        (child("Ana Silva", number="20417"), child("Ana Silva", number="020417", group="3B"), "known"),
        (child("Ana Silva", identifier="7"), child("Ana Silva", identifier="7"), "known"),
        (child("Sam O'Neil", "2019-03-04"), child("Sam O\u2019Neil", "2019-03-04"), "known"),
        (child("Ana Silva"), child("Ana Silva"), "ask"),
        (child("Ana Silva", number="pending"), child("Ana Silva", number="pending"), "ask"),
        (
            child("Ana Silva", group="1A", number="3", years=6),
            child("Ana Silva", group="1A", number="3", years=6),
            "ask",
        ),
        (child("Ana Silva", "2019-03-04"), child("Ana Silva", years=7), "ask"),
        (child("Ana Silva", "2019-03-04"), child("Ana Maria Silva", "2019-03-04"), "ask"),
        (child("Ana Silva", "2019-03-04"), child("Ana Silva", "2019-04-03"), "ask"),
        (child("Ana Silva", "2019-03-04", number="1001"), child("Ana Silva", "2019-03-04", number="1002"), "ask"),
        (child("Ana Silva", "2019-03-04", number="1001"), child("Ana Silva", "2018-06-04", number="1001"), "ask"),
        (child("रीना शर्मा", "2019-03-04"), child("रानी शर्मा", "2019-03-04"), "ask"),
        (child("Ana Silva", identifier="7"), child("Bea Costa", identifier="7"), "ask"),
        (child("Ana Silva", "2019-03-04"), child("Ana Silva", "2019-08-21"), "new"),
        (child("Ana Silva", "2019-03-04"), child("Bea Silva", "2019-03-04"), "new"),
        (child("Ana Silva", years=12), child("Ana Silva", years=6), "new"),
        (child("Ana Silva", number="1001"), child("Bea Costa", number="1001"), "new"),
    ],
)
def test_next_years_list(store, before, now, expected):
    new_day(store, before, child("Someone Else"), held_on=LAST_YEAR)
    day, _ = new_day(store, held_on=date(2027, 1, 4))
    assert verdict(preview(store, day, [now])[0]) == expected


def test_a_list_of_bare_names_that_comes_again_duplicates_nobody(store):
    children = [child("Ana Silva"), child("Bea Costa"), child("Ana Silva")]
    day, ids = new_day(store, *children)
    assert len(set(ids)) == 3
    again = put_on_list(store, day, [*children, child("Cy Late")], {})
    assert (again.patient_ids[:3], again.added) == (ids, 1)
    assert new_day(store, *children)[1] == ids
    another_class = [child("Bea Costa"), child("Di Other"), child("Ed Other")]
    assert [*map(verdict, preview(store, day, another_class))] == ["ask", "new", "new"]


def test_a_person_settles_a_namesake_and_until_then_nothing_is_stored(store):
    known = store.patients.add(Person(name="Ana Silva", sex="female"))
    day, _ = new_day(store)
    children = [child("Bea Costa"), child("Ana Silva", "2019-03-04", language="pt"), child("Ana Silva", group="5C")]
    for answers, cause in [({}, "Ana Silva: Say whether"), ({1: known.id, 2: known.id}, "Two rows")]:
        with pytest.raises(RecordError, match=cause):
            put_on_list(store, day, children, answers)
        assert (store.patients.search(""), places_of(store, day)) == ([known], [])
    ids = put_on_list(store, day, children, {1: known.id, 2: NEW}).patient_ids
    completed = store.patients.get(ids[1])
    assert (completed.id, completed.sex, completed.language) == (known.id, "female", "pt")
    assert (completed.birth_date, len(set(ids))) == (date(2019, 3, 4), 3)


def test_a_merged_record_leads_to_the_one_that_was_kept(store):
    _, (duplicate,) = new_day(store, child("Anna Sylva", "2019-03-04"))
    kept = store.patients.add(Person(name="Ana Silva", birth_date="2019-03-04"))
    store.merges.merge(duplicate, into=kept.id, by="D")
    assert new_day(store, child("Anna Sylva", "2019-03-04"))[1] == [kept.id]
