import pytest

from tests.clinic.exchange.clinics import introduce
from umbo.clinic.records import Store


@pytest.fixture
def reviewer(tmp_path):
    with Store(tmp_path / "reviewer") as store:
        yield store


@pytest.fixture
def village(tmp_path, reviewer):
    with Store(tmp_path / "village") as store:
        introduce(store, reviewer)
        yield store


@pytest.fixture
def stranger(tmp_path):
    with Store(tmp_path / "stranger") as store:
        yield store
