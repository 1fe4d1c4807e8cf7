from umbo.core.imaging.sampling import Spread


def test_a_long_clip_is_covered_evenly_by_few_and_its_best_is_kept():
    spread = Spread(16, 0.25)
    for at in range(10_000):
        spread.offer(at / 4, at == 7777, lambda at=at: at)
    assert spread.kept == [0, 1024, 2048, 3072, 4096, 5120, 6144, 7777, 8192, 9216]
