import pytest

from umbo.clinic.records import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "clinic") as opened:
        yield opened
