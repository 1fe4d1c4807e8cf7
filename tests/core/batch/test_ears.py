from umbo.core.batch.ears import find_ears


def test_a_folder_run_counts_what_it_skips(tmp_path):
    (tmp_path / "more").mkdir()
    names = ["a.jpg", "a.zip", "more/b.ZIP", "more/.c.jpg.icloud", "notes", ".d.jpg", "._a.jpg", ".DS_Store"]
    for name in names:
        (tmp_path / name).touch()
    told = []
    assert len(find_ears([str(tmp_path)], tell=told.append)) == 1
    [message] = told
    assert "skipped 5 files: 2 .zip, 1 hidden, 1 not downloaded from the cloud, 1 without a suffix." in message


def test_folders_are_searched_in_depth_in_sorted_order(tmp_path):
    for number in reversed(range(30)):
        (folder := tmp_path / f"{number // 10}").mkdir(exist_ok=True)
        (folder / f"{number % 10}.jpg").touch()
    assert [ear.sources[0] for ear in find_ears([str(tmp_path)])] == sorted(tmp_path.rglob("*.jpg"))
