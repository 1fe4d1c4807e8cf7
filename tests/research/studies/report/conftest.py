import pytest

from tests.research.studies.report.synthetic import save
from umbo.research.studies.report.run import study_report


@pytest.fixture
def report(tmp_path):
    """The results for some rows."""
    return lambda rows, **options: study_report(save(tmp_path / "answers.csv", rows), **{"draws": 200} | options)
