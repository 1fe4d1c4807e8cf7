import errno

import pytest
from starlette.testclient import TestClient

from tests.pictures import in_speculum, save
from umbo.web.app import create_app


@pytest.fixture
def room_app(tmp_path):
    app = create_app(tmp_path / "clinic")
    yield app
    app.state.clinic.store.close()


@pytest.fixture
def records(room_app):
    return room_app.state.clinic.store


@pytest.fixture
def room(room_app):
    """A client of the bare app, without sign-in."""
    return TestClient(room_app)


@pytest.fixture(scope="session")
def ear_photo(tmp_path_factory):
    return save(in_speculum(), tmp_path_factory.mktemp("photo") / "ear.jpg")


@pytest.fixture
def fill_disk(monkeypatch):
    """Call it, and no picture can be written until the function that it returns is called."""

    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill():
        monkeypatch.setattr("umbo.clinic.records.media_files.write_private_file", no_space)
        return monkeypatch.undo

    return fill
