from umbo.io.tables import read_table
from umbo.research.evaluation.cases import finding_in


def test_a_finding_that_is_not_known_is_no_class(tmp_path):
    (tmp_path / "labels.csv").write_text("path,fluid\na,?\nb,Unknown\nc,NA\nd,yes\n")
    rows = read_table(tmp_path / "labels.csv", required=["path"]).rows
    assert [finding_in(row, "fluid") for row in rows] == [None, None, None, "yes"]
