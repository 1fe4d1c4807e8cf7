import tracemalloc

from umbo.core.batch.ears import find_ears


def test_ten_times_the_files_take_no_more_memory(tmp_path):
    for number in range(3000):
        (folder := tmp_path / f"{number // 300}").mkdir(exist_ok=True)
        (folder / f"{number % 300:03}.jpg").touch()
    held = []
    for folder, count in {tmp_path / "0": 300, tmp_path: 3000}.items():
        tracemalloc.start()
        ears = find_ears([str(folder)])
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert [ear.sources[0] for ear in ears] == sorted(folder.rglob("*.jpg"))
        assert len(ears) == count
    assert held[1] < held[0] + 100_000


def test_a_folder_run_counts_what_it_skips(tmp_path):
    (tmp_path / "more").mkdir()
    names = ["a.jpg", "a.zip", "more/b.ZIP", "more/.c.jpg.icloud", "notes", ".d.jpg", "._a.jpg", ".DS_Store"]
    for name in names:
        (tmp_path / name).touch()
    told = []
    assert len(find_ears([str(tmp_path)], tell=told.append)) == 1
    [message] = told
    assert "skipped 5 files: 2 .zip, 1 hidden, 1 not downloaded from the cloud, 1 without a suffix." in message
