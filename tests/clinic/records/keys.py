from umbo.clinic.records.sealing import confirm_key, make_key


def key_in_force(store):
    key = make_key(store.folder)
    confirm_key(store.folder, str(key))
    return key


def pretend_a_drive(tmp_path, monkeypatch):
    """A folder that passes for another disk."""
    (drive := tmp_path / "drive").mkdir()
    monkeypatch.setattr("umbo.clinic.records.daily_backup._is_another_drive", lambda folder, _: folder == drive)
    return drive
