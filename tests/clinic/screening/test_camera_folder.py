import shutil

import pytest

from tests.pictures import in_speculum
from umbo.clinic.records import NotFoundError
from umbo.clinic.screening import camera_folder
from umbo.clinic.screening.camera_folder import CameraFolder
from umbo.errors import UmboError
from umbo.io.media.encoding import as_jpeg

FIRST, SECOND, THIRD = (as_jpeg(in_speculum(x=x)) for x in (310, 320, 330))


class Room:
    def __init__(self, tmp_path):
        self.now_s, self.answered, self.path = 0, [], tmp_path / "camera"
        self.path.mkdir()
        self.folder = CameraFolder(tmp_path / "data", lambda: self.now_s)
        self.folder.choose(f'"{self.path}"')

    def wait(self, visit, seconds=3):
        """The names that are offered meanwhile. Each is answered."""
        names = []
        for _ in range(seconds):
            self.now_s += 1
            while offer := self.folder.next_offer(visit, self.answered):
                self.answered.append(offer.id)
                names.append(offer.problem or offer.path.name)
        return names


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


def test_a_new_file_is_offered_until_it_is_answered_and_never_again(room):
    (room.path / "old.jpg").write_bytes(FIRST)
    room.folder.begin("ana")
    (room.path / "today").mkdir()
    (new := room.path / "today" / "new.JPG").write_bytes(SECOND)
    (room.path / "notes.txt").write_text("no picture")
    assert room.folder.next_offer("ana") is None
    room.now_s += 1
    offer = room.folder.next_offer("ana")
    room.folder.begin("ana")  # a reload
    assert room.folder.next_offer("ana") is offer
    with room.folder.open(offer.id) as file:
        assert file.read() == SECOND
    assert room.wait("ana") == ["new.JPG"]
    new.touch()
    shutil.copy(new, room.path / "copy.jpg")
    (room.path / "old.jpg").rename(room.path / "renamed.jpg")
    assert room.wait("ana") == []
    assert (new.read_bytes(), (room.path / "renamed.jpg").read_bytes()) == (SECOND, FIRST)


def test_a_stalled_file_waits_until_it_is_whole_and_a_broken_one_is_named(room):
    room.folder.begin("ana")
    (room.path / "1.jpg").write_bytes(FIRST[:-2000])
    assert room.wait("ana", 10) == []
    (problem,) = room.wait("ana", 15)
    assert "truncated" in problem
    (room.path / "1.jpg").write_bytes(FIRST)
    assert room.wait("ana") == ["1.jpg"]


def test_what_began_to_arrive_for_one_child_is_never_offered_for_the_next(room):
    room.folder.begin("ana")
    (room.path / "unanswered.jpg").write_bytes(FIRST)
    (room.path / "slow.jpg").write_bytes(SECOND[:500])
    (room.path / "renamed.jpg.part").write_bytes(THIRD[:500])
    room.folder.begin("bea")
    (room.path / "slow.jpg").write_bytes(SECOND)
    (room.path / "renamed.jpg.part").write_bytes(THIRD)
    (room.path / "renamed.jpg.part").rename(room.path / "renamed.jpg")
    assert room.wait("bea") == []
    (room.path / "bea.jpg").write_bytes(FIRST)
    assert (room.wait("ana"), room.folder.is_taken("ana")) == ([], True)
    room.folder.begin("ana")
    assert room.wait("ana") == []


def test_a_room_that_was_left_for_long_starts_afresh(room):
    room.folder.begin("ana")
    (room.path / "1.jpg").write_bytes(FIRST)
    room.now_s += 3600
    assert room.wait("ana") == []


def test_nothing_outside_the_folder_is_read(room, tmp_path):
    (tmp_path / "outside").mkdir()
    (outside := tmp_path / "outside" / "1.jpg").write_bytes(FIRST)
    room.folder.begin("ana")
    (room.path / "link.jpg").symlink_to(outside)
    (room.path / "link").symlink_to(outside.parent)
    assert room.wait("ana") == []
    (own := room.path / "2.jpg").write_bytes(SECOND)
    room.folder.next_offer("ana")
    room.now_s += 1
    offer = room.folder.next_offer("ana")
    own.unlink()
    own.symlink_to(outside)
    with pytest.raises(NotFoundError):
        room.folder.open(offer.id)


def test_a_wrong_choice_names_its_cause_and_changes_nothing(room, tmp_path, monkeypatch):
    monkeypatch.setattr(camera_folder, "MOST_FILES", 2)
    for number in range(3):
        (tmp_path / "full" / str(number)).mkdir(parents=True)
    wrong = {"camera": "whole path", tmp_path / "none": "no folder", tmp_path: "records", tmp_path / "full": "over 2"}
    for typed, cause in wrong.items():
        with pytest.raises(UmboError, match=cause):
            room.folder.choose(str(typed))
    assert CameraFolder(tmp_path / "data").path == room.path
    room.folder.choose(" ")
    assert room.folder.path is None
