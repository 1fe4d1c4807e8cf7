import tracemalloc

from umbo.batch.ears import find_ears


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
