import pytest
from statsmodels.stats.weightstats import DescrStatsW

from umbo.research.training.video.report import over_splits


def test_the_interval_of_the_mean_is_students():
    values = [0.7, 0.8, 0.75, 0.9, 0.85]
    spread = over_splits([{"sensitivity": value} for value in values] + [{"ppv": 1.0}])
    assert spread["sensitivity"]["interval_of_mean"] == pytest.approx(DescrStatsW(values).tconfint_mean(), abs=1e-3)
    assert "interval_of_mean" not in spread["ppv"]
