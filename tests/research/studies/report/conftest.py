import pytest

from tests.research.studies.report.synthetic import save
from umbo.research.studies.report.run import report_study


@pytest.fixture
def report(tmp_path):
    """The results for some rows."""
    return lambda rows, **options: report_study(save(tmp_path / "answers.csv", rows), **{"draws": 200} | options)
