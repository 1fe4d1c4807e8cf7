import pytest

from umbo.research.evaluation.run import evaluate


@pytest.fixture
def table(tmp_path):
    """Write a table from its lines."""

    def write(*lines, name="answers.csv"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def evaluated(table):
    return lambda *lines, **options: evaluate(predictions=table(*lines), **options)
