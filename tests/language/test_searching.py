import pytest

from umbo.clinic.records import Person, Store


@pytest.mark.parametrize(
    "query",
    [
        "4 de marzo de 2019",
        "4 de mar. de 2019",
        "4 mars 2019",
        "४ मार्च २०१९",
        "marzo de 2019",
        "Julio 2019",
        "४/३/२०१९",
    ],
)
def test_a_birth_date_is_found_in_any_language(tmp_path, query):
    with Store(tmp_path) as store:
        wanted = store.patients.add(Person(name="Julio Paz", birth_date="2019-03-04"))
        store.patients.add(Person(name="Ana Paz", birth_date="2019-05-04"))
        assert [found.id for found in store.patients.search(query)] == [wanted.id]
