"""`umbo backup`, `umbo restore` and `umbo export`"""

import io

import pytest

from tests.clinic.records.clinic import media_files, saved_visit
from tests.clinic.records.keys import key_in_force
from umbo.clinic.records import Store


@pytest.fixture
def data(tmp_path):
    with Store(tmp_path / "data") as store:
        saved_visit(store, confirmer="D", research_consent=True)
    return store.folder


def test_back_up_restore_and_export(cli, data, tmp_path):
    archive, new = tmp_path / "backup.zip", tmp_path / "nëw #?%"
    assert "1 patient, 1 visit, 1 file" in cli("backup", archive, "--data", data).out
    assert cli("restore", archive, "--data", new).status == 0
    refused = cli("restore", archive, "--data", new)
    assert (refused.status, "--replace" in refused.err) == (1, True)
    assert "replaced-" in cli("restore", archive, "--data", new, "--replace").out
    assert cli("export", tmp_path / "out", "--data", new, "--json").json == [
        {"manifest": str(tmp_path / "out" / "manifest.csv"), "cases": 1, "patients": 1, "left_out": {}}
    ]
    assert "Ears: 1" in cli("export", tmp_path / "text", "--data", new).out


def test_a_sealed_backup_needs_no_prompt_and_a_new_computer_reads_the_key(cli, data, tmp_path, monkeypatch):
    def restore(typed, *, is_terminal):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        monkeypatch.setattr("sys.stdin.isatty", lambda: is_terminal)
        return cli("restore", tmp_path / "backup.zip", "--data", tmp_path / f"new-{is_terminal}")

    with Store(data) as store:
        key = str(key_in_force(store))
    assert "It is sealed" in cli("backup", tmp_path / "backup.zip", "--data", data).out
    for is_terminal in (False, True):
        refused = restore("", is_terminal=is_terminal)
        assert (refused.status, "this one has 0" in refused.err) == (1, True)
    assert "Backups are sealed" in restore(key.lower(), is_terminal=False).err
    done = restore(f"{key[:-1]}\n\n{key[:16]}\n{key[16:36]}\n{key[36:]}\n", is_terminal=True)
    assert (done.status, "this one has 57" in done.err, "still to type: 38" in done.err) == (0, True, True)


@pytest.mark.parametrize("command", ["backup", "export"])
def test_a_mistyped_data_folder_is_an_error_and_is_not_created(cli, tmp_path, command):
    done = cli(command, tmp_path / "out", "--data", tmp_path / "typo")
    assert (done.status, "no records" in done.err, list(tmp_path.iterdir())) == (1, True, [])


def test_a_backup_that_lacks_a_file_is_written_and_fails(cli, data, tmp_path):
    with Store(data) as store:
        media_files(store).pop().unlink()
    assert cli("backup", tmp_path / "backup.zip", "--data", data).status == 1
    assert (tmp_path / "backup.zip").is_file()


@pytest.mark.parametrize("drive", ["unplugged/", "unplugged", "my.stick/", "unplugged/backup.zip"])
def test_a_backup_to_an_unplugged_drive_is_an_error(cli, data, tmp_path, drive):
    done = cli("backup", f"{tmp_path}/{drive}", "--data", data)
    assert (done.status, "plugged in" in " ".join(done.err.split()), list(tmp_path.iterdir())) == (1, True, [data])
